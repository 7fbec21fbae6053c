COPY (FROM read_csv('${data}/invoices_xml.csv', all_varchar = true)) TO '${out}/xml_lines.csv';
