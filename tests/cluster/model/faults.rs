//! What goes wrong.

use minicluster::{Breakpoint, Call, NodeState, Result};

use super::{Run, unless_overtaken};

impl Run {
    /// Causes one fault, in a cluster that has recovered from the one before.
    pub(super) async fn fault(&mut self) -> Result<()> {
        use Breakpoint::*;
        self.heal().await?;
        let manager = self.cluster.active_manager().await?;
        let node = self.pick(
            &[self.cluster.tablet_servers(), self.cluster.scan_servers(), vec![manager.clone()]]
                .concat(),
        );
        match self.rng.u8(..8) {
            0 => node.kill(),
            1 => node.kill_silently(),
            2 => node.pause().check()?,
            3 => {
                self.zombie = Some(node.id());
                node.suppress_halt();
                node.delete_lock().await?;
            }
            choice @ (4 | 5) => {
                let tablet = self.pick(&self.table.tablets().await?);
                let host = self.cluster.server_for("spread", tablet.extent.rows().start()).await?;
                let misplaced = match choice {
                    4 => host.forget_tablet(&tablet.extent).await,
                    _ => host.disown_tablet(&tablet.extent).await,
                };
                misplaced.or_else(unless_overtaken)?;
            }
            _ => {}
        }
        let breakpoint = self.pick(&[
            BeforeLogMarker,
            BeforeLogAppend,
            BeforeLogSync,
            AfterLogSync,
            BeforeFlushWrite,
            BeforeFlushCommit,
            AfterFlushCommit,
            BeforeReplay,
            BeforeLoadCommit,
            AfterLoadCommit,
            BeforeUnloadCommit,
            BeforeCompactionCommit,
            AfterCompactionCommit,
            BeforeRefreshInstall,
        ]);
        let call = self.pick(&[
            Call::Write,
            Call::ConditionalWrite,
            Call::Scan,
            Call::Load,
            Call::Unload,
            Call::Refresh,
            Call::NextBatch,
            Call::Update,
        ]);
        let (manager, passes) = (manager.id(), self.rng.usize(..12));
        self.trap = Some(match self.rng.u8(..5) {
            4 if node.id() != manager => {
                self.cluster.at(BeforeMetadataUpdate).on(manager).skip(passes).kill()
            }
            0 => self.cluster.at(breakpoint).kill(),
            1 => self.cluster.at(breakpoint).fail(),
            2 => self.cluster.intercept(call).lose_request(),
            _ => self.cluster.intercept(call).lose_reply(),
        });
        Ok(())
    }

    pub(super) async fn heal(&mut self) -> Result<()> {
        self.trap = None;
        let zombie = self.zombie.take();
        for node in
            [self.cluster.tablet_servers(), self.cluster.scan_servers(), self.cluster.managers()]
                .concat()
        {
            if Some(node.id()) == zombie || node.state() != NodeState::Running {
                node.restart().await?;
            }
        }
        self.cluster.settle().await
    }
}
