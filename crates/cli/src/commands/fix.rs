//! The part of `check` that applies fixes.

use coreplan::check::{Report, Safety};
use coreplan::{Error, Project};

use super::Status;
use crate::output::{self, Format};
use crate::write;

#[derive(clap::Args)]
pub struct FixArgs {
    /// Apply the fixes that change no answer
    #[arg(long)]
    fix: bool,
    /// Also apply the fixes that change answers
    #[arg(long)]
    unsafe_fixes: bool,
    /// Show the fixes as a diff, and write nothing
    #[arg(long)]
    pub diff: bool,
}

impl FixArgs {
    pub fn is_wanted(&self) -> bool {
        self.fix || self.unsafe_fixes || self.diff
    }

    fn safety(&self) -> Safety {
        if self.unsafe_fixes {
            Safety::Unsafe
        } else {
            Safety::Safe
        }
    }

    /// Shows what the fixes would change.
    pub fn preview(&self, project: &Project, format: Format) -> Result<Status, Error> {
        let mut fixed = project.fix(self.safety())?;
        match format {
            Format::Text => output::diffs(project, &fixed.changes)?,
            Format::Json => {
                fixed.changes = output::changed_lines(project, &fixed.changes);
                output::json(&fixed)?;
            }
        }
        Ok(Status::flagged_if(!fixed.changes.is_empty()))
    }

    /// Writes the fixes, and returns the findings that are left.
    pub fn apply(&self, project: &Project) -> Result<Report, Error> {
        let fixed = project.fix(self.safety())?;
        write::files(&fixed.changes)?;
        for finding in &fixed.fixed {
            let title = finding.fix.as_ref().map_or("", |fix| &fix.title);
            output::remark(
                "fixed",
                &format!("{} [{}]: {title}", finding.location, finding.rule),
            );
        }
        Ok(fixed.report)
    }
}
