package app

// addQuotas adds hierarchical quotas.
func (a *assembly) addQuotas() error { return nil }
