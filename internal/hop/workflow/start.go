package workflow

func start(a *action) {
	a.RefuseIf("repeat", "repeating the workflow")
	if a.Int(0, "schedulerType") != 0 {
		a.Differsf("its schedule is left out; start the binary from cron or another scheduler")
	}
	a.Ignore("start", "schedulerType", "intervalSeconds", "intervalMinutes", "hour", "minutes", "weekDay", "DayOfMonth", "doNotWaitOnFirstExecution")
	dummy(a)
}
