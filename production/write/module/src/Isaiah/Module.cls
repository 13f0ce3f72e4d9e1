/// What isaiah calls, as SELECT Isaiah.Module_Name(...). Each method answers with one JSON object.
/// ^Isaiah.Claim(key) holds the owner of a write and its result. ^Isaiah.Void(owner) bars an owner that was given up on.
Class Isaiah.Module [ Abstract ]
{

Parameter VERSION = 1;

/// The state that decides whether a change may be made. It changes nothing.
ClassMethod Inspect(document As %String = "") As %String(MAXLEN="") [ SqlProc ]
{
    Set answer = {}
    Set answer.version = +..#VERSION
    Set answer.needsUpdate = +##class(Ens.Director).ProductionNeedsUpdate(.reason)
    Set answer.reason = $Get(reason)
    Set answer.locked = ..IsLocked(document)
    Set answer.mayWrite = +$SYSTEM.Security.Check("%Ens_ProductionRun", "USE")
    Return answer.%ToJSON()
}

/// Part of the whole text of an HL7 body, which SQL cuts short. The first character is at 1.
ClassMethod Body(bodyId As %String, start As %Integer, length As %Integer) As %String(MAXLEN="") [ SqlProc ]
{
    Set body = ##class(EnsLib.HL7.Message).%OpenId(bodyId, , .status)
    $$$ThrowOnError(status)
    Set stream = ##class(%Stream.TmpCharacter).%New()
    $$$ThrowOnError(body.OutputToLibraryStream(stream))
    Do stream.MoveTo(start)
    Set answer = {}
    Set answer.size = +stream.Size
    Do answer.%Set("text", stream.Read(length), "string")
    Return answer.%ToJSON()
}

/// Makes one write, unless its key has been claimed. The same owner asking again gets the stored result.
ClassMethod Run(key As %String(MAXLEN=""), owner As %String, production As %String(MAXLEN=""), json As %String(MAXLEN="")) As %String(MAXLEN="") [ SqlProc ]
{
    Lock +^Isaiah.Claim:30
    If '$Test Return ..Result("refused", "busy", "Another write has not ended.")
    Try {
        Set result = ..RunLocked(key, owner, production, ##class(%DynamicObject).%FromJSON(json))
    } Catch fault {
        Set result = ..Result("unknown", "module_failed", fault.DisplayString())
    }
    Lock -^Isaiah.Claim
    Return result
}

/// What became of an owner's write. One that has not begun is barred, so a request still on its way cannot make it later.
ClassMethod Settle(key As %String(MAXLEN=""), owner As %String) As %String(MAXLEN="") [ SqlProc ]
{
    Lock +^Isaiah.Claim:30
    If '$Test Return ..Result("unknown", "busy", "A write has not ended.")
    Try {
        Set claim = $Get(^Isaiah.Claim(key))
        If $ListGet(claim, 1) = owner {
            Set result = $ListGet(claim, 2)
        } Else {
            Set ^Isaiah.Void(owner) = $ZTimestamp
            Set result = ..Result("refused", "never_made", "The write was not made.")
        }
    } Catch fault {
        Set result = ..Result("unknown", "module_failed", fault.DisplayString())
    }
    Lock -^Isaiah.Claim
    Return result
}

ClassMethod RunLocked(key As %String, owner As %String, production As %String, write As %DynamicObject) As %String [ Private ]
{
    Set claim = $Get(^Isaiah.Claim(key))
    If $ListGet(claim, 1) = owner Return $ListGet(claim, 2)
    If claim '= "" Return ..Result("refused", "claimed_elsewhere", "Another plan has made this write.")
    If $Data(^Isaiah.Void(owner)) Return ..Result("refused", "never_made", "The write was given up on.")
    Set actions = $Select(write.kind = "message": "Isaiah.Messages", write.kind = "credential": "Isaiah.Credentials", 1: "Isaiah.Configuration")
    Set code = $ClassMethod(actions, "Refusal", production, write)
    If code '= "" Return ..Result("refused", code, "The server's own check refused it.")

    Set ^Isaiah.Claim(key) = $ListBuild(owner, ..Result("unknown", "unfinished", "The write began, and did not end."))
    Set headerId = ""
    Set status = $ClassMethod(actions, "Make", production, write, .headerId)
    // A resend is queued before it is audited, so an error that comes with a new header has still sent it.
    If $$$ISOK(status) || (headerId '= "") {
        Set result = ..Result("done", "", "", headerId)
    } ElseIf write.action = "resend" {
        Kill ^Isaiah.Claim(key)
        Return ..Result("refused", "server_refused", $SYSTEM.Status.GetErrorText(status))
    } Else {
        Set result = ..Result("unknown", "server_failed", $SYSTEM.Status.GetErrorText(status))
    }
    Set ^Isaiah.Claim(key) = $ListBuild(owner, result)
    Return result
}

ClassMethod IsLocked(document As %String) As %Boolean
{
    If (document = "") || (##class(%Studio.SourceControl.Interface).SourceControlClassGet() = "") Return 0
    If '$IsObject($Get(%SourceControl)) Do ##class(%Studio.SourceControl.Interface).SourceControlCreate()
    $$$ThrowOnError(%SourceControl.GetStatus(document, .controlled, .editable, .checkedOut, .user))
    Return ('editable) || %SourceControl.IsReadOnly(document)
}

ClassMethod Result(kind As %String, code As %String, message As %String, headerId As %String = "") As %String [ Private ]
{
    Set result = {}
    Set result.kind = kind
    Set result.code = code
    Set result.message = message
    If headerId '= "" Set result.headerId = +headerId
    Return result.%ToJSON()
}

}
