//! A read that fails, or whose bytes fail their checksum, is repeated, as HDFS's client tries the next replica. So a
//! file is reported as corrupt only if its damage lasts.

use crate::{ErrorKind, Result};

const READ_ATTEMPTS: usize = 8;

pub(crate) async fn retried<T, F: Future<Output = Result<T>>>(read: impl Fn() -> F) -> Result<T> {
    let mut attempts = 1;
    loop {
        match read().await {
            Err(error)
                if attempts < READ_ATTEMPTS
                    && matches!(error.kind(), ErrorKind::Io | ErrorKind::Corrupt) =>
            {
                attempts += 1
            }
            outcome => return outcome,
        }
    }
}
