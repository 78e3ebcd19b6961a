//! `rioroute mock send`

use serde_json::{Value, json};

use super::File;
use crate::cli::paths::refuse_clashes;
use crate::cli::result_args::ResultArgs;
use crate::error::Result;
use crate::mock::Mock;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    file: File,
    /// The sending endpoint, or ENDPOINT:PORT
    from: String,
    /// An endpoint's name, or any ID
    to: String,
    /// Send this many packets, and let the switches whose counters are on count them
    #[arg(long, value_name = "PACKETS")]
    count: Option<u32>,
    #[command(flatten)]
    result: ResultArgs,
}

pub(super) fn run(Args { file, from, to, count, result }: &Args) -> Result<()> {
    refuse_clashes(&[Some(&*file.path)], &[result.path()])?;
    if let &Some(packets) = count {
        file.change(&|mock| mock.send_many(from, to, packets))?;
    }
    let mock = Mock::load(&file.path)?;
    let delivery = mock.send_named(from, to)?;
    result.print(&format_args!("{delivery}\n"), &|| {
        let receivers = delivery.receivers().into_iter();
        let receivers = receivers.map(|(name, copies)| json!({ "name": name, "copies": copies }));
        json!({
            "delivered": delivery.require_delivered().is_ok(),
            "receivers": receivers.collect::<Value>(),
            "channels": delivery.channels(),
            "losses": delivery.losses(),
        })
    })?;
    delivery.require_delivered()
}
