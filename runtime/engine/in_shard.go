package engine

// InShard reports whether the run is a shard, which opens no table and publishes nothing.
func (r *Run) InShard() bool { return r.sharing.partial }
