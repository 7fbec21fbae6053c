package schema

#Pipeline: {
	// The databases that read_table and write_table use, by name.
	connections?: [string]: #Connection
}

#Connection: {
	// The kind of database. mysql also serves MariaDB.
	driver: *"sqlite" | "postgres" | "mysql"
	// For SQLite, the path of the file. Else such as postgres://user@host:5432/database or mysql://user@host:3306/database.
	url!: string
	// The user, in place of the one in the url.
	user?: string
	// The password, as the ${name} of a secret parameter.
	password?: string
	// The time zone of the columns that hold a time without one, if it is not the pipeline's.
	timezone?: string
	// Seconds to wait for the server to answer a new connection.
	connect_timeout: *10 | (int & >=1 & <=3600)
	// Further attempts at a server that cannot be reached. The first waits half a second, and each next twice as long.
	retries: *3 | (int & >=0 & <=100)
	// Seconds to wait for a lock that another session holds.
	lock_timeout: *60 | (int & >=1 & <=86400)
} @diff(topic=destinations)

#InDatabase: {
	// A name from connections.
	connection!: string
	// The table's schema; in MySQL, its database. It may also stand before a dot in table.
	schema?: string
}
