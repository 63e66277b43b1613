//! Fitting a reply into the size that the client allows.

use hickory_proto::op::Message;

/// Drops records from the end until the message fits in `size` bytes, and marks it as truncated.
pub fn truncate(message: &mut Message, size: usize) {
    while message.to_vec().is_ok_and(|bytes| bytes.len() > size) {
        let sections = [&mut message.additionals, &mut message.authorities, &mut message.answers];
        if sections.into_iter().find_map(Vec::pop).is_none() {
            return;
        }
        message.metadata.truncation = true;
    }
}
