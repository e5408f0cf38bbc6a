//! The results file: `CARD.json`, to which each run adds its rows.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Results {
    pub card: String,
    pub driver: String,
    /// The versions of each peer library that took part.
    pub peers: BTreeMap<String, BTreeSet<String>>,
    pub copy_gb_per_s: f64,
    pub rows: Vec<Row>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub variant: String,
    pub ms: f64,
    pub peer: Option<String>,
    pub peer_ms: Option<f64>,
    pub verified: bool,
    pub workload: String,
    pub items: usize,
    /// Says so where `items` is less than the workload's own size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub billions_per_s: f64,
    pub unit: String,
    /// The bytes that must move, per second, over the same for a device copy.
    pub share_of_copy: f64,
    pub floor_ms: f64,
    pub scratch_bytes: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wall_ms: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peer_wall_ms: Option<f64>,
    /// Fields that another release wrote. They stay until the row is measured again.
    #[serde(flatten)]
    pub rest: BTreeMap<String, serde_json::Value>,
}

impl Row {
    /// The peer's time over ours.
    pub fn ratio(&self) -> Option<f64> {
        Some(self.peer_ms? / self.ms).filter(|_| self.verified)
    }
}

impl Results {
    /// Records a library such as "CUB 3.0.1".
    pub fn add_peer(&mut self, library: &str) {
        let (name, version) = library.rsplit_once(' ').unwrap_or((library, ""));
        self.peers
            .entry(name.into())
            .or_default()
            .insert(version.into());
    }

    /// Writes these results to `path`. Rows already there stay, unless they were measured again;
    /// a file from another card, driver or peer version is set aside instead. `order` lists the ids
    /// and variants as the file should, and any others follow.
    pub fn save(&self, path: &Path, order: &[(String, String)]) -> Result<()> {
        let mut merged = self.clone();
        if let Ok(bytes) = fs::read(path) {
            match serde_json::from_slice(&bytes)
                .ok()
                .filter(|old| self.is_comparable_with(old))
            {
                Some(old) => merged.keep_rest_of(old),
                None => set_aside(path)?,
            }
        }
        let place = |row: &Row| {
            order
                .iter()
                .position(|(id, variant)| (id, variant) == (&row.id, &row.variant))
        };
        merged
            .rows
            .sort_by_cached_key(|row| place(row).unwrap_or(usize::MAX));
        write_json(path, &merged)
    }

    fn is_comparable_with(&self, old: &Self) -> bool {
        let peer_agrees = |(name, versions): (_, &BTreeSet<_>)| {
            old.peers
                .get(name)
                .is_none_or(|old| !old.is_disjoint(versions))
        };
        (&self.card, &self.driver) == (&old.card, &old.driver) && self.peers.iter().all(peer_agrees)
    }

    fn keep_rest_of(&mut self, mut old: Self) {
        old.rows.retain(|old| {
            !self
                .rows
                .iter()
                .any(|new| (&new.id, &new.variant) == (&old.id, &old.variant))
        });
        self.rows.append(&mut old.rows);
        for (name, versions) in old.peers {
            self.peers.entry(name).or_default().extend(versions);
        }
    }
}

fn set_aside(path: &Path) -> Result<()> {
    let aside = path.with_extension("json.old");
    eprintln!(
        "{} is not from this card, driver and peers: moving it to {}",
        path.display(),
        aside.display()
    );
    Ok(fs::rename(path, aside)?)
}

/// Replaces `path` in one step, so that an interrupted run leaves a whole file.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let partial = path.with_extension("json.partial");
    let text = serde_json::to_string_pretty(value)? + "\n";
    let written = fs::write(&partial, text).and_then(|()| fs::rename(&partial, path));
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// A card's model, for a file name: "h100" for "NVIDIA H100 80GB HBM3".
pub fn card_model(card: &str) -> String {
    let card = card.to_lowercase();
    let words = card.split(|c: char| !c.is_ascii_alphanumeric());
    let words: Vec<_> = words
        .filter(|word| !["", "nvidia", "tesla", "geforce"].contains(word))
        .collect();
    let model = words
        .split_inclusive(|word| word.contains(|c: char| c.is_ascii_digit()))
        .next();
    model.unwrap_or(&["gpu"]).join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn results(peer: &str, rows: &[(&str, f64)]) -> Results {
        let row = |&(id, ms): &(&str, f64)| Row {
            id: id.into(),
            ms,
            ..Row::default()
        };
        let mut results = Results {
            rows: rows.iter().map(row).collect(),
            ..Results::default()
        };
        results.add_peer(peer);
        results
    }

    fn times(path: &Path) -> Result<Vec<f64>> {
        let results: Results = serde_json::from_slice(&fs::read(path)?)?;
        Ok(results.rows.iter().map(|row| row.ms).collect())
    }

    #[test]
    fn a_filtered_run_keeps_other_rows_only_while_versions_agree() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("h100.json");
        let order = ["a", "b", "c"].map(|id| (id.into(), String::new()));
        results("CUB 3.0.1", &[("a", 1.0), ("b", 2.0)]).save(&path, &order)?;
        results("PyTorch 2.11", &[("c", 3.0), ("b", 4.0)]).save(&path, &order)?;
        assert_eq!(times(&path)?, [1.0, 4.0, 3.0]);

        results("CUB 3.2.0", &[("b", 5.0)]).save(&path, &order)?;
        assert_eq!(times(&path)?, [5.0]);
        assert_eq!(times(&path.with_extension("json.old"))?, [1.0, 4.0, 3.0]);
        Ok(())
    }

    #[test]
    fn a_file_of_version_1_opens_whole() -> Result<()> {
        let version_1 = include_str!("results-v1.json");
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("h100.json");
        fs::write(&path, version_1)?;
        let mut run: Results = serde_json::from_str(version_1)?;
        run.rows.clear();
        run.save(&path, &[])?;
        let value = serde_json::from_str::<serde_json::Value>;
        assert_eq!(value(&fs::read_to_string(&path)?)?, value(version_1)?);
        Ok(())
    }

    #[test]
    fn a_kept_time_keeps_every_bit() -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("h100.json");
        let kept = Vec::from_iter((1..1000).map(|i| 1.0 / f64::from(i)));
        let rows = Vec::from_iter(kept.iter().map(|&ms| ("a", ms)));
        results("CUB 3.5.0", &rows).save(&path, &[])?;
        results("CUB 3.5.0", &[]).save(&path, &[])?;
        assert_eq!(times(&path)?, kept);
        Ok(())
    }

    #[test]
    fn files_are_named_by_model() {
        let cards = [
            "NVIDIA H100 80GB HBM3",
            "Tesla T4",
            "NVIDIA A100-SXM4-40GB",
            "NVIDIA GeForce RTX 4090",
            "../",
        ];
        assert_eq!(
            cards.map(card_model),
            ["h100", "t4", "a100", "rtx-4090", "gpu"]
        );
    }
}
