<?xml version="1.0" encoding="UTF-8"?>
<Export generator="Cache" version="25">
  <Document name="isaiah.ZPM">
    <Module>
      <Name>isaiah</Name>
      <Version>1.0.0</Version>
      <Description>The changes to a production that the Atelier API cannot make, each at most once.</Description>
      <Packaging>module</Packaging>
      <SourcesRoot>src</SourcesRoot>
      <Resource Name="Isaiah.PKG"/>
    </Module>
  </Document>
</Export>
