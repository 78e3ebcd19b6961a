//! Bounds on input, far above any real fabric. `docs/limits.md` states them for users.

/// Bytes in a file that is read whole: fabric, chip, snapshot and daemon files.
pub const FILE_BYTES: u64 = 64 << 20;
/// Bytes in a TOML file, whose parser takes some fifty times as much memory.
pub const TOML_BYTES: usize = 16 << 20;
pub const TOML_KEYS: usize = 1 << 19;
pub const TOML_LISTS: usize = 1 << 18;
pub const TOML_TOKENS: usize = 1 << 22;
/// Bytes in one line of a file that is read line by line, or from an `exec:` child.
pub const LINE_BYTES: usize = 64 << 10;
pub const NAME_BYTES: usize = 128;
pub const SWITCHES: usize = 16_384;
pub const ENDPOINTS: usize = 32_768;
pub const STANDBY_HOSTS: usize = 64;
/// Links on all the cards in slots together, and connectors likewise.
pub const LINKS_IN_SLOTS: usize = 1 << 17;
/// Flows that patterns stand for, and flows on cards in slots. `expand` can still print a file
/// with this many that is within `TOML_LISTS` and `TOML_KEYS`.
pub const EXPANDED_FLOWS: usize = 1 << 16;
/// Senders and members of groups that patterns stand for, and words on cards in slots.
pub const EXPANDED_NAMES: usize = 1 << 20;
/// Different patterns times the endpoints that each is tried on.
pub const PATTERN_COMPARISONS: usize = 1 << 22;
pub const ROUTES: u64 = 1 << 30;
/// Nodes and properties in a devicetree.
pub const DEVICETREE_ITEMS: usize = 1 << 19;
/// Levels of nodes in a devicetree: as many as Linux reads (`FDT_MAX_DEPTH`).
pub const DEVICETREE_DEPTH: usize = 64;
/// Switches and endpoints in a file of the fabric daemon, which itself takes 90.
pub const DAEMON_DEVICES: usize = 256;
/// IDs that such a file gives to multicast masks.
pub const DAEMON_GROUPS: usize = 1024;
/// Steps in one script.
pub const STEPS: usize = 1 << 24;
pub const SCRIPT_LINES: usize = 1 << 26;
/// Switch models, with the built-in ones.
pub const MODELS: usize = 256;
pub const CHIP_FILES: usize = 64;
/// Values that the lines of a snapshot stand for: one for each slot of a range and input named.
pub const SNAPSHOT_VALUES: usize = 1 << 24;
/// Faults shown for one input file; one slip can cause thousands.
pub const FAULTS_SHOWN: usize = 50;
