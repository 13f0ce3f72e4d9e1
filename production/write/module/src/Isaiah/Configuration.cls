/// Writes to settings, items and the production itself. Only Isaiah.Module calls these, under its lock.
Class Isaiah.Configuration [ Abstract ]
{

/// Why the write may not be made, as a code; empty when it may.
ClassMethod Refusal(production As %String, write As %DynamicObject) As %String
{
    If '$SYSTEM.Security.Check("%Ens_ProductionRun", "USE") Return "forbidden"
    If (write.kind = "item") && '$SYSTEM.Security.Check("%Ens_ConfigItemRun", "USE") Return "forbidden"
    If (write.kind = "setting") && '$SYSTEM.Security.Check("%Ens_ProductionConfig", "WRITE") Return "forbidden"
    $$$ThrowOnError(##class(Ens.Director).GetProductionStatus(.current, .state))
    If ($Get(current) '= "") && (current '= production) Return "wrong_target"
    If write.kind = "production" Return ""
    // An update applies every pending change, other people's too.
    If ##class(Ens.Director).ProductionNeedsUpdate() Return "needs_update"
    If (write.action '= "restart") && ##class(Isaiah.Module).IsLocked(production _ ".cls") Return "source_locked"
    Set item = ##class(Ens.Config.Production).%OpenId(production).FindItemByConfigName(write.item)
    If '$IsObject(item) Return "plan_stale"
    If write.kind = "item" Return ""
    If write.setting = "PoolSize" Return $Select(item.PoolSize = write.was: "", 1: "plan_stale")
    Set position = ..PositionOf(item, write)
    If position = 0 Return $Select(write.%GetTypeOf("was") = "null": "", 1: "plan_stale")
    Return $Select(item.Settings.GetAt(position).Value = write.was: "", 1: "plan_stale")
}

ClassMethod Make(production As %String, write As %DynamicObject, Output headerId As %String) As %Status
{
    Set headerId = ""
    If write.action = "start" Return ##class(Ens.Director).StartProduction(production)
    If write.action = "stop" Return ##class(Ens.Director).StopProduction(10, 0)
    If write.action = "update" Return ##class(Ens.Director).UpdateProduction(10, 0)
    If write.action = "recover" {
        Do ##class(Ens.Director).RecoverProduction()
        Return $$$OK
    }
    If write.action = "restart" {
        Set stopped = ##class(Ens.Director).TempStopConfigItem(write.item, 1, 1)
        Return $SYSTEM.Status.AppendStatus(stopped, ##class(Ens.Director).TempStopConfigItem(write.item, 0, 1))
    }
    If write.kind = "item" {
        $$$ThrowOnError(##class(Ens.Director).EnableConfigItem(write.item, write.action = "enable", 0))
    }
    Set definition = ##class(Ens.Config.Production).%OpenId(production)
    Set item = definition.FindItemByConfigName(write.item)
    If write.kind = "setting" Do ..Change(item, write)
    $$$ThrowOnError(item.%Save())
    $$$ThrowOnError(definition.%Save())
    // Otherwise the next compile of the class would take the change back.
    $$$ThrowOnError(definition.SaveToClass(item))
    Return ##class(Ens.Director).UpdateProduction(10, 0)
}

ClassMethod Change(item As Ens.Config.Item, write As %DynamicObject) [ Private ]
{
    Set position = ..PositionOf(item, write)
    If write.setting = "PoolSize" {
        Set item.PoolSize = write.to
    } ElseIf write.%GetTypeOf("to") = "null" {
        Do item.Settings.RemoveAt(position)
    } ElseIf position > 0 {
        Set setting = item.Settings.GetAt(position)
        Set setting.Value = write.to
    } Else {
        Set setting = ##class(Ens.Config.Setting).%New()
        Set setting.Target = write.target, setting.Name = write.setting, setting.Value = write.to
        Do item.Settings.Insert(setting)
    }
}

ClassMethod PositionOf(item As Ens.Config.Item, write As %DynamicObject) As %Integer [ Private ]
{
    For position = item.Settings.Count():-1:1 {
        Set setting = item.Settings.GetAt(position)
        If (setting.Name = write.setting) && (setting.Target = write.target) Return position
    }
    Return 0
}

}
