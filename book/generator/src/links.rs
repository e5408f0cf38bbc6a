//! Checks the links of a built book.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

/// Fails if a page names a file or an anchor that the book lacks, or needs the network to show.
pub fn check(folder: &Path) -> Result<()> {
    let mut pages = BTreeMap::new();
    read_pages(folder, &mut pages).with_context(|| format!("cannot read {}", folder.display()))?;
    ensure!(!pages.is_empty(), "{} holds no page", folder.display());

    let reference = Regex::new(r#"<(\w+)\s[^<>]*?\b(?:href|src)="([^"]*)""#)?;
    let mut problems = Vec::new();
    for (path, html) in &pages {
        if html.contains("{{#include") {
            problems.push(format!("{}: an include was not found", path.display()));
        }
        for found in reference.captures_iter(html) {
            if let Some(problem) = judge(&found[1], &found[2], path, &pages) {
                problems.push(format!("{}: {} {problem}", path.display(), &found[2]));
            }
        }
    }
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    Ok(())
}

fn judge(
    element: &str,
    target: &str,
    page: &Path,
    pages: &BTreeMap<PathBuf, String>,
) -> Option<&'static str> {
    if target.contains("://") {
        return (element != "a").then_some("would not load offline");
    }
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    let file = match file {
        "" => page.to_owned(),
        _ => page.with_file_name(file),
    };
    let Ok(file) = file.canonicalize() else {
        return Some("does not exist");
    };
    let has_anchor = |html: &String| html.contains(&format!(" id=\"{anchor}\""));
    (!anchor.is_empty() && !pages.get(&file).is_some_and(has_anchor))
        .then_some("has no such anchor")
}

fn read_pages(folder: &Path, pages: &mut BTreeMap<PathBuf, String>) -> Result<()> {
    // mdBook's own pages, which only repeat the others.
    const REPEATS: [&str; 2] = ["404.html", "print.html"];
    for entry in fs::read_dir(folder)? {
        let path = entry?.path().canonicalize()?;
        if path.is_dir() {
            read_pages(&path, pages)?;
        } else if path
            .extension()
            .is_some_and(|extension| extension == "html")
            && !REPEATS.iter().any(|name| path.ends_with(name))
        {
            let html = fs::read_to_string(&path)?;
            pages.insert(path, html);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_broken_link_is_found() -> Result<()> {
        let book = tempfile::tempdir()?;
        fs::write(book.path().join("b.html"), r#"<h2 id="here">"#)?;
        let check_page = |html: &str| {
            fs::write(book.path().join("a.html"), html)?;
            check(book.path())
        };

        check_page(r#"<a href="b.html#here"><a href="https://example.com/">"#)?;
        for (html, cause) in [
            (r#"<a href="c.html">"#, "does not exist"),
            (r#"<a class="x" href="b.html#there">"#, "no such anchor"),
            (r##"<a href="#here">"##, "no such anchor"),
            (r#"<img src="https://example.com/a.png">"#, "offline"),
            ("{{#include gone.rs}}", "include"),
        ] {
            assert!(check_page(html).is_err_and(|error| error.to_string().contains(cause)));
        }
        Ok(())
    }
}
