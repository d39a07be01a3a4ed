//! Users: their records, and checking who a caller is.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zk_emulator::{CreateMode, Op};

use super::Catalog;
use super::permissions::Permissions;
use crate::error::Result;
use crate::front_end::accumulo::data_input::DataInput;
use crate::front_end::accumulo::exception::{Answer, Exception, SecurityCode};
use crate::front_end::thrift_codec::Struct;
use crate::node::World;
use crate::schema::record::{self, Text};

pub(crate) const ROOT_USER: &str = "root";
pub(super) const DIRECTORY: &str = "/minicluster/accumulo/users";
const MAX_NAME_BYTES: usize = 1 << 10;
const PASSWORD_TOKEN: &str = "org.apache.accumulo.core.client.security.tokens.PasswordToken";

#[derive(Serialize, Deserialize)]
pub(crate) struct User {
    pub(crate) name: String,
    /// It tells this user from an earlier one of the same name, and is the salt of the password.
    pub(crate) id: u64,
    password_hash: String,
    pub(crate) authorizations: BTreeSet<Text>,
    pub(super) system: Permissions,
    /// By id. These two have an entry only where something has been granted or revoked.
    pub(super) tables: BTreeMap<String, Permissions>,
    pub(super) namespaces: BTreeMap<String, Permissions>,
}

impl User {
    pub(super) fn new(name: &str, password: &[u8], world: &World) -> Self {
        let id = world.random().max(1);
        Self {
            name: name.into(),
            id,
            password_hash: hash(id, password),
            authorizations: BTreeSet::new(),
            system: Permissions::default(),
            tables: BTreeMap::new(),
            namespaces: BTreeMap::new(),
        }
    }

    pub(crate) fn set_password(&mut self, password: &[u8]) {
        self.password_hash = hash(self.id, password);
    }

    /// Returns the authorizations that a scan asks for, provided that the user has them all.
    pub(crate) fn claim(&self, wanted: Vec<Bytes>) -> Answer<BTreeSet<Bytes>> {
        let has_all = wanted.iter().all(|label| self.authorizations.contains(&label[..]));
        has_all
            .then(|| wanted.into_iter().collect())
            .ok_or(SecurityCode::BadAuthorizations.of(&self.name))
    }
}

/// Every call carries the password, so the hash has to be quick. It keeps passwords out of a directory's files,
/// and would not stand up to an attacker.
fn hash(salt: u64, password: &[u8]) -> String {
    let digest = Sha256::new().chain_update(salt.to_be_bytes()).chain_update(password).finalize();
    BASE64_URL_SAFE_NO_PAD.encode(digest)
}

/// A user's name can have any character, and a path cannot.
pub(super) fn path(name: &str) -> String {
    format!("{DIRECTORY}/user-{}", BASE64_URL_SAFE_NO_PAD.encode(name))
}

impl Catalog {
    pub(crate) async fn authenticate(&self, mut credentials: Struct) -> Answer<Arc<User>> {
        let [name, class, instance] =
            [1, 2, 4].map(|number| credentials.take::<String>(number).unwrap_or_default());
        if instance != self.instance().await?.id {
            return Err(SecurityCode::WrongInstance.of(&name));
        } else if class.ends_with("KerberosToken") || class.contains("DelegationToken") {
            return Err(Exception::unsupported("Kerberos"));
        } else if class != PASSWORD_TOKEN {
            return Err(SecurityCode::InvalidToken.of(&name));
        }
        let mut token =
            DataInput::new("the password token", credentials.take(3).unwrap_or_default());
        if token.int()? != -2 {
            return Err(Exception::unsupported(
                "the password tokens of clients before Accumulo 2.1",
            ));
        }
        let (password, user) = (token.bytes()?, self.look_for_user(&name).await?);
        let user = user.filter(|user| user.password_hash == hash(user.id, &password));
        user.ok_or_else(|| SecurityCode::BadCredentials.of(&name))
    }

    pub(crate) async fn user(&self, name: &str) -> Answer<Arc<User>> {
        self.look_for_user(name).await?.ok_or_else(|| SecurityCode::NoSuchUser.of(name))
    }

    async fn look_for_user(&self, name: &str) -> Result<Option<Arc<User>>> {
        if name.len() > MAX_NAME_BYTES { Ok(None) } else { self.record(&path(name)).await }
    }

    pub(crate) async fn user_names(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for child in self.zookeeper.catalog().children(DIRECTORY).await? {
            let user = self.record::<User>(&format!("{DIRECTORY}/{child}")).await?;
            names.extend(user.map(|user| user.name.clone()));
        }
        Ok(names)
    }

    pub(crate) async fn create_user(&self, name: &str, password: &[u8]) -> Answer<()> {
        if !(1..=MAX_NAME_BYTES).contains(&name.len()) {
            let cause = format_args!("a user's name must have from 1 to {MAX_NAME_BYTES} bytes");
            return Err(Exception::refused(cause));
        }
        let user = record::encode(&User::new(name, password, self.node().world()));
        let create = Op::create(&path(name), user, CreateMode::Persistent);
        let is_new = self.zookeeper.fenced(&self.lock, [create]).await?;
        is_new.then_some(()).ok_or_else(|| SecurityCode::UserExists.of(name))
    }

    pub(crate) async fn drop_user(&self, name: &str) -> Answer<()> {
        self.user(name).await?;
        let existed = self.zookeeper.fenced(&self.lock, [Op::delete(&path(name), None)]).await?;
        existed.then_some(()).ok_or_else(|| SecurityCode::NoSuchUser.of(name))
    }

    /// Also forgets the user's permissions for tables and namespaces that are gone.
    pub(crate) async fn update_user(&self, name: &str, change: impl Fn(&mut User)) -> Answer<()> {
        // What is created after this read has no entry in it, so it cannot be mistaken for gone.
        let before = self.user(name).await?;
        let tables = BTreeSet::from_iter(self.table_ids().await?.iter().map(ToString::to_string));
        let instance = self.instance().await?;
        let change = |user: &mut User| {
            change(user);
            user.tables.retain(|id, _| tables.contains(id) || !before.tables.contains_key(id));
            let exists = |id: &String| instance.namespaces.contains_key(id);
            user.namespaces.retain(|id, _| exists(id) || !before.namespaces.contains_key(id));
            Ok(())
        };
        let exists = self.update(&path(name), change).await?;
        exists.then_some(()).ok_or_else(|| SecurityCode::NoSuchUser.of(name))
    }
}
