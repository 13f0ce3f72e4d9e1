/// Writes to credentials. Only Isaiah.Module calls these, under its lock. No password is ever read or kept in a claim.
Class Isaiah.Credentials [ Abstract ]
{

/// Why the write may not be made, as a code; empty when it may.
ClassMethod Refusal(production As %String, write As %DynamicObject) As %String
{
    If '$SYSTEM.Security.Check("%Ens_Credentials", "WRITE") Return "forbidden"
    Set present = ##class(Ens.Config.Credentials).%OpenId(write.id)
    If '$IsObject(present) Return $Select(write.%GetTypeOf("was") = "null": "", 1: "plan_stale")
    If write.%GetTypeOf("was") = "null" Return "plan_stale"
    Return $Select(present.Username = write.was: "", 1: "plan_stale")
}

ClassMethod Make(production As %String, write As %DynamicObject, Output headerId As %String) As %Status
{
    Set headerId = ""
    If write.action = "delete" Return ##class(Ens.Config.Credentials).%DeleteId(write.id)
    Return ##class(Ens.Config.Credentials).SetCredential(write.id, write.username, write.password, 1)
}

}
