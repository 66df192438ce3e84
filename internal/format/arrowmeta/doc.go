// Package arrowmeta reads the metadata of Arrow's IPC format without trusting it.
//
// An Arrow stream is a row of messages: a schema, then dictionaries and batches of rows. Each message has a
// length, then metadata encoded as a FlatBuffer, then a body with the values. A Parquet file that Arrow
// wrote carries a schema message too, in its footer.
//
// The metadata has counts, such as how many fields a schema has. The arrow-go library allocates room for a
// count before it looks at what is counted. So a damaged message of a few bytes can make it ask for many
// gigabytes, and that ends the process, since Go cannot recover from a lack of memory. This package
// reads the FlatBuffer where it lies, and gives up once it has spent a fixed budget.
//
// Checked stands between a live stream and arrow-go, and lets only safe messages through. Whole does
// that for a complete stream or file. Fields and IsPlain answer
// questions about the schema in a Parquet footer, so that arrow-go never has to decode it.
package arrowmeta
