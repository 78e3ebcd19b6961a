//! Computing routes and multicast trees.
