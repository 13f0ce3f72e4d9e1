/**
 * IRIS's record tables in SQLite, under IRIS's own names, logical values and indexes. The sandbox writes them and exports are
 * loaded into them, so that one reader serves both. A table `A_B.C` is the quoted name `"A_B.C"`. Times are UTC,
 * `YYYY-MM-DD HH:MM:SS[.f]`; a `%Status` is `1` or its error text.
 */
export const RECORD_TABLES = `
CREATE TABLE "Ens.MessageHeader" (
  ID INTEGER PRIMARY KEY, Type INTEGER, Status INTEGER, Priority INTEGER, Invocation INTEGER,
  SourceBusinessType INTEGER, TargetBusinessType INTEGER, TimeCreated TEXT, TimeProcessed TEXT, IsError INTEGER, ErrorStatus TEXT,
  SessionId INTEGER, CorrespondingMessageId INTEGER, SourceConfigName TEXT, TargetConfigName TEXT, TargetQueueName TEXT,
  ReturnQueueName TEXT, MessageBodyClassName TEXT, MessageBodyId TEXT, BusinessProcessId INTEGER, Description TEXT,
  SuperSession TEXT, Resent TEXT
);
CREATE TABLE "Ens_Util.Log" (
  ID INTEGER PRIMARY KEY, Type INTEGER, TimeLogged TEXT, ConfigName TEXT, SessionId INTEGER, MessageId INTEGER, Job TEXT,
  SourceClass TEXT, SourceMethod TEXT, Text TEXT
);
CREATE TABLE "Ens_Rule.Log" (
  ID INTEGER PRIMARY KEY, SessionId INTEGER, TimeExecuted TEXT, RuleName TEXT, RuleSet TEXT, Reason TEXT, ReturnValue TEXT,
  IsError INTEGER, ErrorMsg TEXT, ConfigName TEXT, CurrentHeaderId INTEGER
);
CREATE TABLE "Ens_Util.IOLog" (
  ID INTEGER PRIMARY KEY, ConfigName TEXT, SessionId INTEGER, IsInbound INTEGER, CorrespondingRequestId INTEGER,
  TimeReceived TEXT, TimeResponded TEXT, Status TEXT, InObject TEXT, InObjectClass TEXT, OutObject TEXT, OutObjectClass TEXT
);
CREATE TABLE "EnsLib_HL7.Message" (
  ID INTEGER PRIMARY KEY, DocType TEXT, MessageTypeCategory TEXT, TimeCreated TEXT, Source TEXT, OriginalDocId INTEGER,
  Name TEXT, Identifier TEXT, FullSize INTEGER, RawContent TEXT
);
CREATE TABLE "EnsLib_HL7.SearchTable" (ID INTEGER PRIMARY KEY, DocId INTEGER, PropId INTEGER, PropValue TEXT);
CREATE TABLE "Ens_Config.SearchTableProp" (Name TEXT, PropId INTEGER, ClassExtent TEXT);
CREATE TABLE "Ens.StringContainer" (ID INTEGER PRIMARY KEY, StringValue TEXT);
CREATE TABLE "Ens.StreamContainer" (
  ID INTEGER PRIMARY KEY, OriginalFilename TEXT, StreamFC TEXT, StreamFB TEXT, StreamGC TEXT, StreamGB TEXT,
  StreamCF TEXT, StreamBF TEXT, StreamCG TEXT, StreamBG TEXT
);
CREATE TABLE "Ens.AlertRequest" (
  ID INTEGER PRIMARY KEY, SourceConfigName TEXT, AlertText TEXT, AlertDestination TEXT, AlertTime TEXT, SessionId INTEGER
);
CREATE TABLE "Ens_Util.LookupTable" (TableName TEXT, KeyName TEXT, DataValue TEXT, PRIMARY KEY (TableName, KeyName));
CREATE TABLE "Ens_Config.DefaultSettings" (
  ProductionName TEXT, ItemName TEXT, HostClassName TEXT, SettingName TEXT, SettingValue TEXT
);
CREATE TABLE "%Dictionary.CompiledClass" (Name TEXT PRIMARY KEY, Super TEXT, SqlSchemaName TEXT, SqlTableName TEXT);
`

/** Apart from the tables, because a bulk load is quicker when it indexes last. */
export const RECORD_INDEXES = `
CREATE INDEX header_time ON "Ens.MessageHeader" (TimeCreated);
CREATE INDEX header_session ON "Ens.MessageHeader" (SessionId);
CREATE INDEX header_body ON "Ens.MessageHeader" (MessageBodyId);
CREATE INDEX header_status ON "Ens.MessageHeader" (Status);
CREATE INDEX header_source ON "Ens.MessageHeader" (SourceConfigName);
CREATE INDEX header_target ON "Ens.MessageHeader" (TargetConfigName);
CREATE INDEX header_class ON "Ens.MessageHeader" (MessageBodyClassName);
CREATE INDEX log_time ON "Ens_Util.Log" (TimeLogged);
CREATE INDEX log_type ON "Ens_Util.Log" (Type);
CREATE INDEX log_item ON "Ens_Util.Log" (ConfigName);
CREATE INDEX rule_time ON "Ens_Rule.Log" (TimeExecuted);
CREATE INDEX rule_session ON "Ens_Rule.Log" (SessionId);
CREATE INDEX rule_name ON "Ens_Rule.Log" (RuleName);
CREATE INDEX io_session ON "Ens_Util.IOLog" (SessionId);
CREATE INDEX search_value ON "EnsLib_HL7.SearchTable" (PropId, PropValue);
CREATE INDEX search_document ON "EnsLib_HL7.SearchTable" (DocId);
`
