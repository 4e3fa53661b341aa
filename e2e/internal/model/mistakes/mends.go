package mistakes

// mendOne mends one of the mistakes that concern an app, if there is any.
func (a *author) mendOne(app int) {
	mends := a.mendsOf(app)
	if a.Branch != Right {
		mends = append(mends, func() {
			a.Branch = Right
			a.step(Step{Op: EditSource}, "mend the branch")
		})
	}
	for spoke, kubeconfig := range a.Kubeconfigs {
		if kubeconfig != Right {
			mends = append(mends, func() {
				a.Kubeconfigs[spoke] = Right
				a.step(Step{Op: StoreKubeconfig, Spoke: spoke}, "mend the kubeconfig of spoke-%d", spoke+1)
			})
		}
	}
	if len(mends) > 0 {
		oneOf(a, mends...)()
	}
}

// mendsOf returns a function for each mistake of one app that can be mended now.
func (a *author) mendsOf(app int) (mends []func()) {
	now := &a.Apps[app]
	add := func(op Op, what string, mend func()) {
		mends = append(mends, func() {
			mend()
			a.step(Step{Op: op, App: app}, "%s of app-%d", what, app)
		})
	}
	if now.Git != now.Meant {
		add(Push, "mend the folder", func() { now.Git = now.Meant })
	}
	switch {
	// The way back gives up the inventories, so the second hub must have gone by then.
	case now.SecondHub:
		add(DeleteCopy, "delete the second hub's Sync", func() { now.SecondHub = false })
	case now.Deleted:
		add(RestoreSync, "orphan and apply the Sync", func() {
			*now, a.restored[app] = App{Git: now.Git, Meant: now.Meant}, true
		})
	}
	if now.Deleted {
		return mends
	}
	if now.Path != Right {
		add(EditSync, "mend the path", func() { now.Path = Right })
	}
	if now.Namespace != Right {
		add(EditSync, "mend the namespace", func() { now.Namespace = Right })
	}
	if now.Selector != Right {
		add(EditSync, "mend the selector", func() { now.Selector = Right })
	}
	return mends
}
