<?xml version="1.0" encoding="UTF-8"?>
<Invoices xmlns="urn:example:invoices" xmlns:p="urn:example:parties">
  <Invoice id="A-1001">
    <Issued>2026-01-05</Issued>
    <Line>
      <sku>PEN-01</sku>
      <quantity>10</quantity>
      <price currency="EUR">1.20</price>
    </Line>
    <Line>
      <sku>INK-07</sku>
      <quantity>2</quantity>
      <price currency="EUR">7.95</price>
    </Line>
    <p:Customer>
      <p:Name>Müller &amp; Söhne</p:Name>
      <p:Id scheme="VAT">DE123456789</p:Id>
      <p:Id scheme="GLN">4000001000005</p:Id>
    </p:Customer>
  </Invoice>
  <Invoice id="A-1002">
    <Issued>2026-01-06</Issued>
    <Line>
      <sku><![CDATA[PAD<A4>]]></sku>
      <quantity>5</quantity>
      <price currency="GBP">3.10</price>
    </Line>
    <Line>
      <sku>PEN-01</sku>
      <quantity>a dozen</quantity>
      <price currency="GBP">1.05</price>
    </Line>
    <p:Customer>
      <p:Name>Harbour Books</p:Name>
    </p:Customer>
  </Invoice>
  <!-- This one was cancelled, and has no lines. -->
  <Invoice id="A-1003">
    <Issued>2026-01-06</Issued>
  </Invoice>
</Invoices>
