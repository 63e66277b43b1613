//! The text of a file of which parts were left out.

use std::sync::Arc;

/// The advice for a dump that passes a limit.
pub(crate) const NARROWER_DUMP: &str = "dump less: `{ kubectl get cm,deploy,ds,pods -n kube-system -o json; \
kubectl get svc,endpointslices,pods -n NAMESPACE -o json; } > dump.json`";

/// What an [`Abridger`](crate::Abridger) kept of a file, and where in the file that stood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Abridged {
    pub(crate) text: Arc<str>,
    /// In order.
    pub(crate) omissions: Arc<[Omission]>,
}

/// A point in an abridged text at which something was left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Omission {
    pub offset: usize,
    /// The line that the text after it has in the file.
    pub line: usize,
    /// The column at which that text starts there.
    pub column: usize,
}
