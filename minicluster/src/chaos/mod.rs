//! Seeded fault simulation: a workload, a cluster and a schedule of faults, in virtual time.
//!
//! A [`Simulation`] runs your workload once for each seed, on a new cluster. The seed decides the
//! faults, and how long each message takes. If a run fails, the error names the few faults that matter,
//! and says how to replay it.
//!
//! ```
//! use std::time::Duration;
//! use minicluster::MiniCluster;
//! use minicluster::chaos::{Simulation, Trial};
//!
//! async fn count_up(trial: Trial) -> minicluster::Result<()> {
//!     let table = trial.cluster().client().create_table("counts").await?;
//!     trial.start_faults();
//!     let mut acknowledged = 0;
//!     while trial.has_faults_to_come() {
//!         let next = acknowledged + 1;
//!         if table.put(format!("{next:05}"), "f", "q", "").await.is_ok() {
//!             acknowledged = next;
//!         }
//!         tokio::time::sleep(Duration::from_secs(2)).await;
//!     }
//!     trial.heal().await?;
//!     let table = trial.cluster().new_client().table("counts").await?;
//!     assert!(table.scan(..).await?.into_vec().await?.len() >= acknowledged);
//!     Ok(())
//! }
//!
//! let cluster = || MiniCluster::builder().managers(2).tablet_servers(3);
//! let report = Simulation::new(cluster).seeds(0..3).run(count_up)?;
//! println!("{report}");
//! # Ok::<_, minicluster::Error>(())
//! ```
//!
//! A workload can have its operations on a [`Register`] or a [`Counter`] checked for linearizability, and a simulation
//! can [aim](Simulation::aim_at_nodes) its faults at the workload's own nodes.
//!
//! [`standard_workload`] on [`standard_cluster`] is what `minicluster chaos` runs.

mod checker;
#[cfg(feature = "hbase")]
mod hbase_workload;
mod history;
mod objects;
mod origin;
mod report;
mod simulation;
mod trial;
mod workload;

#[cfg(feature = "hbase")]
pub use self::hbase_workload::hbase_workload;
pub use self::objects::{Counter, Register};
pub use self::report::{BreakpointStats, Report, Run, Violation};
pub use self::simulation::Simulation;
pub use self::trial::Trial;
pub use self::workload::{standard_cluster, standard_workload};
pub use crate::control::nemesis::{Fault, FaultKind};
