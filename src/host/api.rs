//! The functions of the module API, and how the servers differ in them.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

use redis_module::raw::{self, RedisModuleString, RedisModuleUser};

use super::OK;

/// A function that every supported server has. It must be in the list below, which the module
/// checks as it loads, so that no call has to check for null.
macro_rules! api {
    ($name:ident) => {{
        let _ = $crate::host::api::Required::$name;
        redis_module::raw::$name.unwrap_unchecked()
    }};
}

macro_rules! required {
    ($($name:ident)*) => {
        #[allow(non_camel_case_types, clippy::enum_variant_names, reason = "the API's own names")]
        pub enum Required { $($name),* }

        /// Fails with the name of a required function that the server lacks.
        pub fn check() -> Result<(), &'static str> {
            // SAFETY: the API's pointers are written only while it is being bound.
            $(let _ = (Required::$name, unsafe { raw::$name }.ok_or(stringify!($name))?);)*
            Ok(())
        }
    };
}

required! {
    RedisModule_ACLAddLogEntry
    RedisModule_ACLCheckCommandPermissions
    RedisModule_ACLCheckKeyPermissions
    RedisModule_AvoidReplicaTraffic
    RedisModule_BlockClient
    RedisModule_Call
    RedisModule_CallReplyArrayElement
    RedisModule_CallReplyStringPtr
    RedisModule_CallReplyType
    RedisModule_CloseKey
    RedisModule_CommandFilterArgGet
    RedisModule_CreateCommand
    RedisModule_CreateDataType
    RedisModule_CreateString
    RedisModule_CreateTimer
    RedisModule_DefragAlloc
    RedisModule_DefragCursorGet
    RedisModule_DefragCursorSet
    RedisModule_DefragShouldStop
    RedisModule_DeleteKey
    RedisModule_DigestAddStringBuffer
    RedisModule_DigestEndSequence
    RedisModule_EmitAOF
    RedisModule_EventLoopAddOneShot
    RedisModule_Free
    RedisModule_FreeCallReply
    RedisModule_FreeModuleUser
    RedisModule_FreeString
    RedisModule_GetApi
    RedisModule_GetBlockedClientHandle
    RedisModule_GetBlockedClientPrivateData
    RedisModule_GetClientId
    RedisModule_GetClientUserNameById
    RedisModule_GetClusterNodeInfo
    RedisModule_GetCommand
    RedisModule_GetContextFlags
    RedisModule_GetCurrentUserName
    RedisModule_GetDbIdFromIO
    RedisModule_GetDbIdFromOptCtx
    RedisModule_GetDetachedThreadSafeContext
    RedisModule_GetKeyNameFromIO
    RedisModule_GetKeyNameFromOptCtx
    RedisModule_GetModuleUserFromUserName
    RedisModule_GetMyClusterID
    RedisModule_GetSelectedDb
    RedisModule_GetToDbIdFromOptCtx
    RedisModule_GetToKeyNameFromOptCtx
    RedisModule_InfoAddFieldLongLong
    RedisModule_InfoAddSection
    RedisModule_IsIOError
    RedisModule_KeyExists
    RedisModule_KeyType
    RedisModule_LoadConfigs
    RedisModule_LoadStringBuffer
    RedisModule_LoadUnsigned
    RedisModule_Log
    RedisModule_ModuleTypeGetType
    RedisModule_ModuleTypeGetValue
    RedisModule_ModuleTypeSetValue
    RedisModule_NotifyKeyspaceEvent
    RedisModule_OpenKey
    RedisModule_RegisterBoolConfig
    RedisModule_RegisterClusterMessageReceiver
    RedisModule_RegisterCommandFilter
    RedisModule_RegisterEnumConfig
    RedisModule_RegisterInfoFunc
    RedisModule_RegisterNumericConfig
    RedisModule_Replicate
    RedisModule_ReplicateVerbatim
    RedisModule_ReplyWithArray
    RedisModule_ReplyWithCallReply
    RedisModule_ReplyWithError
    RedisModule_ReplyWithLongLong
    RedisModule_ReplyWithMap
    RedisModule_ReplyWithNull
    RedisModule_ReplyWithSimpleString
    RedisModule_ReplyWithStringBuffer
    RedisModule_SaveStringBuffer
    RedisModule_SaveUnsigned
    RedisModule_Scan
    RedisModule_ScanCursorCreate
    RedisModule_ScanCursorDestroy
    RedisModule_SelectDb
    RedisModule_SendClusterMessage
    RedisModule_SetCommandInfo
    RedisModule_SetDisconnectCallback
    RedisModule_SetModuleOptions
    RedisModule_SignalModifiedKey
    RedisModule_StopTimer
    RedisModule_StringPtrLen
    RedisModule_SubscribeToServerEvent
    RedisModule_UnblockClient
    RedisModule_ValueLength
}

type CheckPermissions = unsafe extern "C" fn(
    *mut RedisModuleUser,
    *mut *mut RedisModuleString,
    c_int,
    c_int,
    *mut c_int,
) -> c_int;

/// What kind of server this is. Its functions tell, since Valkey reports an old Redis version.
pub struct Server {
    pub is_valkey: bool,
    /// Whether `GetCurrentUserName` gives null for a client without a user, and does not crash.
    pub checks_for_no_user: bool,
    /// Valkey's check of a command. The older one refuses every user who lacks some database.
    pub check_permissions_in_database: Option<CheckPermissions>,
}

pub fn server() -> &'static Server {
    static SERVER: LazyLock<Server> = LazyLock::new(|| {
        let is_valkey_8_1 = find(c"ValkeyModule_MustObeyClient").is_some();
        let is_redis_8 = find(c"RedisModule_ACLCheckKeyPrefixPermissions").is_some();
        Server {
            is_valkey: find(c"ValkeyModule_Alloc").is_some(),
            checks_for_no_user: is_valkey_8_1 || is_redis_8,
            // SAFETY: this is the function's type in valkeymodule.h.
            check_permissions_in_database: find(c"ValkeyModule_ACLCheckPermissions").map(
                |found| unsafe { std::mem::transmute::<*mut c_void, CheckPermissions>(found) },
            ),
        }
    });
    &SERVER
}

/// A function that the bindings do not know.
fn find(name: &CStr) -> Option<*mut c_void> {
    let mut found: *mut c_void = null_mut();
    // SAFETY: `GetApi` writes one pointer.
    (unsafe { api!(RedisModule_GetApi)(name.as_ptr(), (&raw mut found).cast()) } == OK)
        .then_some(found)
}
