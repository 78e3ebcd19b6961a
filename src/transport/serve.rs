//! The child's side of the `exec:` protocol.

use std::io::{BufRead, ErrorKind, Write};

use super::Maintenance;
use crate::error::{Result, TransportError};
use crate::fabric::IdWidth;
use crate::text::{Lines, parse_number};

/// Speaks the child's side of the `exec:` protocol for any transport. It answers each line of
/// `input` with one line until either side closes, and then finishes the transport.
pub fn serve(
    transport: &mut dyn Maintenance,
    input: impl BufRead,
    mut output: impl Write,
) -> Result<()> {
    let mut lines = Lines::new("<stdin>", input);
    while let Some(line) = lines.next_line()? {
        let request = line.code().trim().to_lowercase();
        if request.is_empty() {
            continue;
        }
        let outcome = answer(transport, &request);
        let reply = match &outcome {
            Ok(Some(value)) => format!("{value:#010x}\n"),
            Ok(None) => "ok\n".to_owned(),
            Err(fault) => format!("error {}\n", fault.to_string().replace(char::is_control, " ")),
        };
        match (output.write_all(reply.as_bytes()).and_then(|()| output.flush()), outcome) {
            (_, Err(fault)) if fault.is_fatal() => return Err(fault.into()),
            (Err(fault), _) if fault.kind() == ErrorKind::BrokenPipe => break,
            (Err(fault), _) => {
                let failure = TransportError::fatal(format!("cannot answer: {fault}"));
                return Err(failure.with_errno(fault.raw_os_error()).into());
            }
            (Ok(()), _) => {}
        }
    }
    Ok(transport.finish()?)
}

fn answer(
    transport: &mut dyn Maintenance,
    request: &str,
) -> std::result::Result<Option<u32>, TransportError> {
    let number = |word: &str| {
        parse_number(word)
            .ok_or_else(|| TransportError::refused(format!("`{word}` is not a 32-bit number")))
    };
    let target = |word: &str| word.parse().map_err(|cause: String| TransportError::refused(cause));
    match request.split_whitespace().collect::<Vec<_>>()[..] {
        ["read", device, offset] => transport.read(target(device)?, number(offset)?).map(Some),
        ["write", device, offset, value] => {
            transport.write(target(device)?, number(offset)?, number(value)?).map(|()| None)
        }
        ["id_bits", bits] => {
            let width = IdWidth::from_bits(number(bits)?);
            transport
                .set_id_width(width.ok_or(TransportError::refused("IDs have 8 or 16 bits"))?)
                .map(|()| None)
        }
        _ => Err(TransportError::refused(
            "a request is `id_bits BITS`, `read TARGET OFFSET` or `write TARGET OFFSET VALUE`",
        )),
    }
}
