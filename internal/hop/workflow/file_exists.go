package workflow

func fileExists(a *action) { a.becomes("file_exists", a.Template(a.Text("filename"))) }
