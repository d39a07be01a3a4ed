//! `MultiRowMutationEndpoint`, the coprocessor that comes with HBase: one transaction on several rows of a region.

use prost::Message;

use super::transaction::Transaction;
use super::write::Write;
use super::{Region, RegionServer};
use crate::front_end::hbase::descriptor::Attributes;
use crate::front_end::hbase::exception::{Answer, Class, Exception};
use crate::front_end::hbase::pb::{self, EndpointCall, MutateRowsRequest, NamedBytes};
use crate::front_end::hbase::site::MULTI_ROW_ENDPOINT;
use crate::front_end::hbase::wire::Call;
use crate::rpc::Nonce;

const SERVICE: &str = "MultiRowMutationService";
const RESPONSE: &str =
    "org.apache.hadoop.hbase.protobuf.generated.MultiRowMutationProtos$MutateRowsResponse";

impl RegionServer {
    pub(super) async fn serve_endpoint(
        &self,
        request: pb::EndpointRequest,
        call: &mut Call,
    ) -> Answer<pb::EndpointResponse> {
        let region = self.region(&request.region, &call.caller).await?;
        let value = self.call_endpoint(&region, request.call, call).await?;
        Ok(pb::EndpointResponse { region: region.info().specifier(), value })
    }

    pub(super) async fn call_endpoint(
        &self,
        region: &Region,
        EndpointCall { service, method, request }: EndpointCall,
        call: &mut Call,
    ) -> Answer<NamedBytes> {
        self.require_endpoint(region, &service, &method)?;
        let MutateRowsRequest { mutations, nonce_group, nonce, conditions } =
            Message::decode(request).map_err(|error| {
                Exception::invalid(format_args!("the {method} request is malformed: {error}"))
            })?;
        let writes = mutations.into_iter().map(|mutation| Write::claim(mutation, call));
        let writes = writes.collect::<Answer<Vec<_>>>()?;
        // A client that has only found the wrong region should look again. One whose rows are apart should not.
        writes.first().map(|first| region.require_row(first.row())).transpose()?;
        let is_in_region = writes.iter().all(|write| region.require_row(write.row()).is_ok());
        Class::DoNotRetry.unless(is_in_region, "the rows are not all in one region")?;

        region.tablet.await_tick(writes.iter().map(Write::row).collect::<Vec<_>>()).await;
        let nonce = Nonce::new(nonce_group, nonce).filter(|_| writes.iter().any(Write::is_delta));
        let transaction = Transaction { conditions, writes, nonce, follows_condition: false };
        let is_applied = self.transact(region, transaction, &call.caller).await?.cells.is_some();
        Ok(NamedBytes {
            name: RESPONSE.into(),
            value: pb::Flag { value: is_applied }.encode_to_vec().into(),
        })
    }

    fn require_endpoint(&self, region: &Region, service: &str, method: &str) -> Answer<()> {
        let is_built_in =
            service.trim_start_matches("hbase.pb.") == SERVICE && method == "MutateRows";
        let cause = format_args!("minicluster does not support the coprocessor {service}.{method}");
        Class::UnknownProtocol.unless(is_built_in, cause)?;
        let is_loaded = self.tables.site.has_multi_row_endpoint
            || Attributes::of(&region.tablet.rules().settings)
                .coprocessors()
                .any(|it| it == MULTI_ROW_ENDPOINT);
        let cause =
            format_args!("{} does not have the coprocessor {MULTI_ROW_ENDPOINT}", region.table);
        Class::UnknownProtocol.unless(is_loaded, cause)
    }
}
