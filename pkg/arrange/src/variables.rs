//! Splits a function's locals into variables: the reads and writes that can reach each other.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use petgraph::unionfind::UnionFind;
use wasmparser::Operator::{self, *};
use wasmparser::{Result, ValType};

pub struct Variable {
    pub kind: ValType,
    /// The positions of its operators.
    pub uses: Vec<usize>,
    /// The variables with which it cannot share a local.
    pub rivals: BTreeSet<usize>,
    /// The local that it must have, as a parameter must.
    pub fixed: Option<usize>,
}

/// `types` are those of the parameters and then of the other locals.
pub fn find(operators: &[Operator], types: &[ValType], parameters: usize) -> Result<Vec<Variable>> {
    let mut flow = Flow { same: UnionFind::new(operators.len()), conflicts: Vec::new(), at_entry: Live::new() };
    let (openers, mut loops) = (openers(operators), HashMap::new());
    // What is live at the top of a loop is live at its foot too, so one walk may not be enough.
    while flow.walk_back(operators, &openers, &mut loops)? {}

    let (mut variables, mut by_root) = (Vec::new(), HashMap::new());
    for (at, operator) in operators.iter().enumerate() {
        if let LocalGet { local_index } | LocalSet { local_index } | LocalTee { local_index } = operator {
            let variable = *by_root.entry(flow.same.find(at)).or_insert_with(|| {
                let kind = types[*local_index as usize];
                variables.push(Variable { kind, uses: Vec::new(), rivals: BTreeSet::new(), fixed: None });
                variables.len() - 1
            });
            variables[variable].uses.push(at);
        }
    }
    let variable_at = |at: usize| by_root[&flow.same.find(at)];
    for (one, other) in flow.conflicts.iter().map(|(write, read)| (variable_at(*write), variable_at(*read))) {
        variables[one].rivals.insert(other);
        variables[other].rivals.insert(one);
    }
    for (local, read) in flow.at_entry.range(..parameters as u32) {
        variables[variable_at(*read)].fixed = Some(*local as usize);
    }
    Ok(variables)
}

/// The locals whose value may yet be read, each with the position of one such read.
type Live = BTreeMap<u32, usize>;

struct Flow {
    /// The positions of the operators of each variable.
    same: UnionFind<usize>,
    /// Each write, with a read of a value that it must not destroy.
    conflicts: Vec<(usize, usize)>,
    /// Read before any write: parameters, and locals that count on starting at zero.
    at_entry: Live,
}

impl Flow {
    /// Whether it found more to be live at the top of any loop.
    fn walk_back(
        &mut self,
        operators: &[Operator],
        openers: &HashMap<usize, usize>,
        loops: &mut HashMap<usize, Live>,
    ) -> Result<bool> {
        self.conflicts.clear();
        let (mut live, mut has_grown) = (Live::new(), false);
        // For each open block, what is live after a branch to it, and at its `else`.
        let mut labels: Vec<(Live, Option<Live>)> = Vec::new();
        for (at, operator) in operators.iter().enumerate().rev() {
            let target = |depth: u32| &labels[labels.len() - 1 - depth as usize].0;
            match operator {
                LocalGet { local_index } => self.join(&mut live, &[(*local_index, at)].into()),
                LocalSet { local_index } | LocalTee { local_index } => {
                    live.remove(local_index).into_iter().for_each(|read| _ = self.same.union(at, read));
                    self.conflicts.extend(live.values().map(|read| (at, *read)));
                }
                End => labels.push(match openers.get(&at) {
                    Some(&opener) if matches!(operators[opener], Loop { .. }) => {
                        (loops.get(&opener).cloned().unwrap_or_default(), None)
                    }
                    _ => (live.clone(), None),
                }),
                Else => {
                    let (after, otherwise) = labels.last_mut().expect("the module is valid");
                    *otherwise = Some(std::mem::replace(&mut live, after.clone()));
                }
                Block { .. } => _ = labels.pop(),
                If { .. } => {
                    let (after, otherwise) = labels.pop().expect("the module is valid");
                    self.join(&mut live, &otherwise.unwrap_or(after));
                }
                Loop { .. } => {
                    let (known, _) = labels.pop().expect("the module is valid");
                    self.join(&mut live, &known);
                    has_grown |= live.len() > known.len();
                    loops.insert(at, live.clone());
                }
                Br { relative_depth } => live = target(*relative_depth).clone(),
                BrIf { relative_depth } => self.join(&mut live, target(*relative_depth)),
                BrTable { targets } => {
                    live = target(targets.default()).clone();
                    for depth in targets.targets() {
                        self.join(&mut live, target(depth?));
                    }
                }
                Return | Unreachable => live.clear(),
                _ => {}
            }
        }
        self.at_entry = live;
        Ok(has_grown)
    }

    fn join(&mut self, live: &mut Live, other: &Live) {
        other.iter().for_each(|(local, read)| _ = self.same.union(*live.entry(*local).or_insert(*read), *read));
    }
}

/// For each `end` but the function's own, where its block opens.
fn openers(operators: &[Operator]) -> HashMap<usize, usize> {
    let (mut open, mut openers) = (Vec::new(), HashMap::new());
    for (at, operator) in operators.iter().enumerate() {
        match operator {
            Block { .. } | Loop { .. } | If { .. } => open.push(at),
            End => openers.extend(open.pop().map(|opener| (at, opener))),
            _ => {}
        }
    }
    openers
}
