//! What the servers of a real HBase would have from their configuration.

use std::path::{Path, PathBuf};

use super::HBaseOptions;
use super::exception::{Answer, Exception};
use crate::error::{Result, error};

/// A table's descriptor can override the first two.
pub(super) const MAX_CELL_SIZE: &str = "hbase.server.keyvalue.maxsize";
pub(super) const SANITY_CHECKS: &str = "hbase.table.sanity.checks";
const REGION_COPROCESSORS: &str = "hbase.coprocessor.region.classes";

/// The one coprocessor that is built in.
pub(super) const MULTI_ROW_ENDPOINT: &str =
    "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint";

pub(super) struct Site {
    /// There is no limit unless it is positive.
    pub(super) max_cell_size: i64,
    pub(super) has_sanity_checks: bool,
    pub(super) has_multi_row_endpoint: bool,
    /// What bulk loads may read beneath, as a canonical path.
    loadable: Option<PathBuf>,
}

impl Site {
    pub(super) fn new(options: &HBaseOptions) -> Result<Self> {
        let loadable = match &options.bulk_load_directory {
            Some(path) => {
                Some(path.read_dir().and_then(|_| path.canonicalize()).map_err(|cause| {
                    error!(InvalidInput, "cannot use {} for bulk loads: {cause}", path.display())
                })?)
            }
            None => options.ip.is_loopback().then(|| "/".into()),
        };
        let mut site = Self {
            max_cell_size: 10 << 20,
            has_sanity_checks: true,
            has_multi_row_endpoint: false,
            loadable,
        };
        for (name, value) in &options.properties {
            let invalid =
                |wanted| error!(InvalidInput, "{name} is {value:?}, and has to be {wanted}");
            match &name[..] {
                MAX_CELL_SIZE => {
                    site.max_cell_size = value.parse().map_err(|_| invalid("a number"))?
                }
                SANITY_CHECKS => {
                    site.has_sanity_checks = value.parse().map_err(|_| invalid("true or false"))?;
                }
                REGION_COPROCESSORS if ["", MULTI_ROW_ENDPOINT].contains(&value.trim()) => {
                    site.has_multi_row_endpoint = !value.trim().is_empty();
                }
                REGION_COPROCESSORS => return Err(invalid(MULTI_ROW_ENDPOINT)),
                _ => {
                    let known = [MAX_CELL_SIZE, SANITY_CHECKS, REGION_COPROCESSORS].join(", ");
                    return Err(error!(
                        InvalidInput,
                        "{name:?} is none of the HBase properties that can be set: {known}. Timeouts and sizes have settings of their own"
                    ));
                }
            }
        }
        Ok(site)
    }

    /// The local file that a bulk load's client means by `uri`, if the client may have it read.
    pub(super) fn loadable_file(&self, uri: &str) -> Answer<PathBuf> {
        let refuse = |cause: &str| Exception::invalid(format_args!("cannot load {uri}: {cause}"));
        let Some(directory) = &self.loadable else {
            return Err(refuse(
                "the cluster is not on a loopback address, so it has to be given a directory for bulk loads",
            ));
        };
        let path = uri.strip_prefix("file:").unwrap_or(uri);
        // A URI has a slash before a drive's letter.
        let path = Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { path });
        if !path.is_absolute() {
            return Err(refuse("minicluster reads only absolute paths on its own machine"));
        }
        // One answer for all cases, so that a client learns nothing about files outside the directory.
        let allowed =
            path.canonicalize().ok().filter(|it| it.starts_with(directory) && it.is_file());
        allowed.ok_or_else(|| {
            let directory = directory.display();
            refuse(&format!(
                "it does not exist, or is outside the directory for bulk loads, {directory}"
            ))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn off_loopback_only_files_beneath_the_given_directory_are_loaded() {
        let home = tempfile::tempdir().unwrap();
        let [inside, outside, link] = ["in/file", "file", "in/link"].map(|it| home.path().join(it));
        std::fs::create_dir(home.path().join("in")).unwrap();
        [&inside, &outside].iter().for_each(|path| std::fs::write(path, "").unwrap());
        #[cfg(unix)]
        std::os::unix::fs::symlink(&outside, &link).unwrap();
        let paths = [inside, outside, link, home.path().join("in/../file"), home.path().join("in")];
        let loadable = |options| {
            let site = Site::new(&options).unwrap();
            paths.clone().map(|it| site.loadable_file(&format!("file:{}", it.display())).is_ok())
        };

        let open = HBaseOptions::new([192, 0, 2, 1]);
        assert_eq!(loadable(open.clone()), [false; 5]);
        let confined = loadable(open.bulk_load_directory(home.path().join("in")));
        assert_eq!(confined, [true, false, false, false, false]);
        assert_eq!(loadable(HBaseOptions::new([127, 0, 0, 1]))[..2], [true, true]);
    }
}
