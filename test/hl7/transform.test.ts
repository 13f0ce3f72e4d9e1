import t from 'tap'
import { parseDefinitions } from '../../production/model/definitions/parse.ts'

t.test('a DTL gives what it assigns, looks up and calls', async t => {
  const [transform] = parseDefinitions(`
    <transform sourceClass='EnsLib.HL7.Message' targetClass='EnsLib.HL7.Message' sourceDocType='2.5:ADT_A01' create='copy'>
      <assign property='target.{PID:3(1).1}' value='source.{PID:2.1}' action='set'/>
      <assign property='target.{PID:8}' value='..Lookup("Sex",source.{PID:8},"U, or ""none""")'/>
      <assign property='target.{PID:9}' value='"source.{PID:1} ..Lookup(""No"",1)"_source.GetValueAt("PID:7")'/>
      <assign property='target.Notes' value='source.Note' action='append'/>
      <assign property='target.{PID:10}' value='1' disabled='1'/>
      <if condition='..Exists("Wards",source.{PV1:3.1})'><true>
        <assign property='target.{PV1:3}' value='..Lookup(name,..ToUpper(source.{PV1:3(1).1}))'/>
        <subtransform class='Site.Visit' sourceObj='source.{PV1}' targetObj='target.{PV1}'/>
      </true></if>
    </transform>`, 'Site.Admit.xml').transforms
  t.has(transform, { name: 'Site.Admit', create: 'copy', sourceDocType: '2.5:ADT_A01', subtransforms: ['Site.Visit'], opaque: false })
  t.strictSame(transform?.tables, ['Sex', 'Wards', '@name'])
  t.strictSame(transform?.assignments.map(({ reads, copies, conditional, lookups }) => [reads, copies, conditional, lookups]), [
    [['source.{PID:2.1}'], true, false, []],
    [['source.{PID:8}'], false, false, [{ table: 'Sex', keyPath: 'source.{PID:8}', fallback: 'U, or "none"' }]],
    [['source.{PID:7}'], false, false, []],
    [['source.Note'], false, false, []],
    [['source.{PV1:3(1).1}'], false, true, [{ table: '@name', keyPath: null, fallback: '' }]]
  ])
})

t.test('a BPL gives its calls, and says when it holds code', async t => {
  const [process] = parseDefinitions(`
    <process request='Site.Order'><sequence>
      <rule name='Choose' rule='Site.Choice' resultLocation='context.Target'/>
      <transform name='Map' class='Site.Map' source='request' target='context.Order'/>
      <call name='Send' target='Warehouse' async='0'><request><assign property='callrequest' value='context.Order'/></request></call>
      <switch><case condition='1'><call name='Copy' target='@context.Target'/><assign property='context.Sent' value='1'/></case></switch>
      <code><![CDATA[ do ..Audit() ]]></code>
    </sequence></process>`, 'Site.Fulfil.xml').processes
  t.strictSame(process?.calls, [{ name: 'Send', target: 'Warehouse', async: false }, { name: 'Copy', target: '@context.Target', async: true }])
  t.has(process, {
    transforms: ['Site.Map'], rules: ['Site.Choice'], opaque: true, assignments: [{ copies: true, conditional: false }, { conditional: true }]
  })
})
