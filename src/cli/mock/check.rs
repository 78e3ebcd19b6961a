//! `rioroute mock check`

use std::path::PathBuf;

use serde_json::json;

use super::File;
use crate::cli::paths::refuse_clashes;
use crate::cli::result_args::ResultArgs;
use crate::error::Result;
use crate::mock::Mock;
use crate::scheme::Routes;
use crate::text::FileKind;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    file: File,
    /// Demand exactly the paths in this file, and only its pairs
    #[arg(long, value_name = "FILE")]
    routes: Option<PathBuf>,
    /// Let unassigned IDs go anywhere but in circles; real chips cannot drop every 16-bit ID
    #[arg(long)]
    allow_strays: bool,
    #[command(flatten)]
    pub result: ResultArgs,
}

pub(super) fn run(Args { file, routes, allow_strays, result }: &Args) -> Result<()> {
    refuse_clashes(&[Some(&*file.path), routes.as_deref()], &[result.path()])?;
    let mock = Mock::load(&file.path)?;
    let read =
        |path| FileKind::Routes.read_file(path, |name, it| Routes::read(mock.fabric(), name, it));
    let routes = routes.as_deref().map(read).transpose()?;
    let has_strays = match &routes {
        _ if *allow_strays => !mock.audit_allowing_strays(routes.as_ref())?.is_empty(),
        Some(routes) => mock.audit_routes(routes).map(|()| false)?,
        None => mock.audit().map(|()| false)?,
    };
    let delivered = match routes {
        Some(_) => "every route is followed and every group delivered",
        None => "every pair and group is delivered",
    };
    let others = match has_strays {
        true => "some other IDs are not dropped, but none loops",
        false => "every other ID is dropped",
    };
    result.print(
        &format_args!("{delivered}; {others}\n"),
        &|| json!({ "delivered": true, "strays": has_strays }),
    )
}
