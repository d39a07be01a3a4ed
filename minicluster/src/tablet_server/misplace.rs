//! Two faults that set the server at odds with the metadata, as bugs do in real systems. Neither loses
//! a write, so that a test can show that the repair does not either.

use std::sync::Arc;

use super::TabletServer;
use super::tablet::Access;
use crate::error::{Result, error};
use crate::rpc::Caller;
use crate::rpc::proto::{EmptyReply, MisplaceRequest};

impl TabletServer {
    pub(super) async fn misplace_tablet(
        self: Arc<Self>,
        caller: Caller,
        request: MisplaceRequest,
    ) -> Result<EmptyReply> {
        let claim = self.tablets.claim(request.tablet.unwrap_or_default().into(), &caller).await?;
        let tablet =
            claim.tablet().filter(|tablet| tablet.ensure_open().is_ok()).ok_or_else(|| {
                error!(InvalidState, "{} does not host the tablet {}", self.node.id(), claim.extent)
            })?;
        if request.disown {
            self.give_up(&tablet, false).await?;
            tablet.set_access(Access::ReadOnly).await;
        } else {
            tablet.set_access(Access::Closed).await;
            claim.unloaded();
            self.allowance.reconsider();
        }
        Ok(EmptyReply::default())
    }
}
