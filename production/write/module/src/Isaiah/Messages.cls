/// Writes to one message. Only Isaiah.Module calls these, under its lock.
Class Isaiah.Messages [ Abstract ]
{

/// Why the write may not be made, as a code; empty when it may.
ClassMethod Refusal(production As %String, write As %DynamicObject) As %String
{
    Set resource = $Case(write.action, "suspend": "%Ens_MessageSuspend", "abort": "%Ens_MessageDiscard", "discard": "%Ens_MessageDiscard", : "%Ens_MessageResend")
    If write.patch.%Size() > 0 Set resource = "%Ens_MessageEditResend"
    If '$SYSTEM.Security.Check(resource, "USE") Return "forbidden"
    Set header = ##class(Ens.MessageHeader).%OpenId(write.headerId)
    If '$IsObject(header) Return "plan_stale"
    If header.Status '= ..StatusNumber(write.status) Return "plan_stale"
    Set rows = ..Select("SELECT COUNT(*) FROM Ens.MessageHeader WHERE SessionId = ? AND Type = 1 AND TargetConfigName = ?", header.SessionId, write.target)
    If 'rows.%Next() Return "plan_stale"
    If rows.%GetData(1) '= write.attempt Return "plan_stale"
    If (write.patch.%Size() > 0) && '$IsObject(..Patched(header, write.patch)) Return "plan_stale"
    Return ""
}

ClassMethod Make(production As %String, write As %DynamicObject, Output headerId As %String) As %Status
{
    Set headerId = ""
    Set header = ##class(Ens.MessageHeader).%OpenId(write.headerId)
    If write.action = "resubmit" Return ##class(Ens.MessageHeader).ResubmitMessage(write.headerId)
    If write.action = "resend" {
        Set body = ""
        If write.patch.%Size() > 0 {
            Set body = ..Patched(header, write.patch)
            $$$ThrowOnError(body.%Save())
        }
        Set target = $Select(write.target = header.TargetConfigName: "", 1: write.target)
        Return ##class(Ens.MessageHeader).ResendDuplicatedMessage(write.headerId, .headerId, target, body, "", 0)
    }
    If write.status = "queued" {
        Set status = ..Dequeue(header)
        If $$$ISERR(status) Return status
        $$$ThrowOnError(header.%Reload())
    }
    Set header.Status = ..StatusNumber($Case(write.action, "suspend": "suspended", "abort": "aborted", "discard": "discarded"))
    Return header.%Save()
}

/// An unsaved copy of the whole body with the patch applied; empty when a field does not hold what the patch assumes.
ClassMethod Patched(header As Ens.MessageHeader, patch As %DynamicArray) As %RegisteredObject [ Private ]
{
    Set original = $ClassMethod(header.MessageBodyClassName, "%OpenId", header.MessageBodyId)
    If '$IsObject(original) Return ""
    Set body = original.%ConstructClone(1)
    Set edits = patch.%GetIterator()
    While edits.%GetNext(.position, .edit) {
        If body.%IsA("EnsLib.HL7.Message") {
            Set path = ..PathIn(body, edit.field)
            If (path = "") || (body.GetValueAt(path) '= edit.before) Return ""
            $$$ThrowOnError(body.SetValueAt(edit.after, path))
        } Else {
            If $Property(body, edit.field) '= edit.before Return ""
            Set $Property(body, edit.field) = edit.after
        }
    }
    Return body
}

/// OBX(2):5.1 becomes 7:5(1).1 when the second OBX is the seventh segment. Such a path needs no schema.
ClassMethod PathIn(body As EnsLib.HL7.Message, field As %String) As %String [ Private ]
{
    Set segment = $Piece(field, ":", 1)
    Set left = $Select(segment [ "(": +$Piece(segment, "(", 2), 1: 1)
    Set rest = $Piece(field, ":", 2)
    If rest '[ "(" Set $Piece(rest, ".", 1) = $Piece(rest, ".", 1) _ "(1)"
    For index = 1:1:body.SegCount {
        If body.GetSegmentAt(index).Name = $Extract(segment, 1, 3) Set left = left - 1
        If left = 0 Return index _ ":" _ rest
    }
    Return ""
}

ClassMethod Dequeue(header As Ens.MessageHeader) As %Status [ Private ]
{
    Set rows = ..Select("SELECT * FROM Ens.Queue_EnumerateItem(?)", header.TargetQueueName)
    While rows.%Next() {
        If rows.%Get("MessageId") = header.%Id() Return ##class(Ens.Queue).AbortItem(header.TargetQueueName, rows.%Get("Priority"), rows.%Get("Index"))
    }
    Return $$$ERROR($$$GeneralError, "The message has left its queue.")
}

/// Dynamic SQL would ask for grants that Atelier's own queries do not need. A query that fails is an error, and never an empty answer.
ClassMethod Select(sql As %String, parameters... As %String) As %SQL.StatementResult [ Private ]
{
    Set rows = ##class(%SQL.Statement).%ExecDirectNoPriv(, sql, parameters...)
    If rows.%SQLCODE < 0 Throw ##class(%Exception.SQL).CreateFromSQLCODE(rows.%SQLCODE, rows.%Message)
    Return rows
}

ClassMethod StatusNumber(name As %String) As %Integer [ Private ]
{
    Return $ListFind($ListFromString("created,queued,delivered,discarded,suspended,deferred,aborted,error,completed"), name)
}

}
