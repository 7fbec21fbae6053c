package load

import "github.com/sluice-etl/sluice/compiler/diag"

// stepKeys are the keys of a step that are no kind.
var stepKeys = []string{"name", "from", "description", "on_error", "copies", "partition", "per_run", "expect"}

// nearestKey returns the key that was probably meant, or else advice. It is careful with the kinds of step.
func (f *form) nearestKey(name string) (meant, advice string) {
	names := f.keyNames()
	if isStep := f.key("read_csv") != nil; isStep {
		if advice, meant = diag.Meant(name, names, foreignSteps); advice != "" {
			return meant, advice
		}
		names = stepKeys
	}
	meant, _ = diag.Nearest(name, names)
	return meant, ""
}

// foreignSteps are those of SQL, pandas, Polars and Hop.
var foreignSteps = []diag.Foreign{
	{Names: "where having filter_rows", Ours: "filter"},
	{Names: "with_columns assign mutate calculator formula constant add_constants", Ours: "compute"},
	{Names: "select_values project rename drop cast astype", Ours: "select"},
	{Names: "group_by memory_group_by agg aggregate summarize summarise", Ours: "group"},
	{Names: "order_by sort_by sort_values sort_rows arrange", Ours: "sort"},
	{Names: "distinct drop_duplicates dedupe deduplicate unique_rows", Ours: "unique"},
	{Names: "head top", Ours: "limit"},
	{Names: "over analytic_query rolling", Ours: "window"},
	{Names: "melt normaliser normalizer row_normaliser pivot_longer", Ours: "unpivot"},
	{Names: "pivot_table crosstab denormaliser denormalizer row_denormaliser pivot_wider", Ours: "pivot"},
	{Names: "unnest split_field_to_rows", Ours: "explode"},
	{Names: "merge_join", Ours: "join"},
	{Names: "merge", Ours: `write join to pair rows by key, or "from: [a, b]" to put rows after each other`},
	{Names: "cross_join join_rows cartesian", Ours: `write "join: {source: STEP, type: cross}"`},
	{Names: "stream_lookup db_lookup database_lookup vlookup", Ours: "lookup"},
	{Names: "join_asof merge_asof asof_join", Ours: "write a lookup with as_of"},
	{Names: "merge_rows", Ours: "diff"},
	{Names: "switch_case case", Ours: "switch"},
	{Names: "validator data_validator", Ours: "validate"},
	{Names: "union union_all concat append", Ours: `write "from: [a, b]" in the step that takes the rows of both`},
	{Names: "generate_series date_range int_range arange", Ours: "range"},
	{Names: "values data_grid row_generator", Ours: "rows"},
	{Names: "dummy", Ours: "pass"},
	{Names: "write_to_log", Ours: "log"},
	{Names: "get_file_names glob", Ours: "list_files"},
	{Names: "scan_csv csv_input text_file_input read_tsv", Ours: "read_csv"},
	{Names: "to_csv sink_csv text_file_output write_tsv", Ours: "write_csv"},
	{Names: "read_fwf", Ours: "read_fixed"},
	{Names: "read_ndjson scan_ndjson json_input", Ours: "read_json"},
	{Names: "to_json write_ndjson sink_ndjson json_output", Ours: "write_json"},
	{Names: "get_xml_data", Ours: "read_xml"},
	{Names: "scan_parquet parquet_input", Ours: "read_parquet"},
	{Names: "to_parquet sink_parquet parquet_output", Ours: "write_parquet"},
	{Names: "read_excel excel_input", Ours: "read_xlsx"},
	{Names: "to_excel write_excel excel_writer", Ours: "write_xlsx"},
	{Names: "read_sql read_database table_input", Ours: "read_table"},
	{Names: "to_sql write_database table_output insert insert_update upsert", Ours: "write_table"},
}
