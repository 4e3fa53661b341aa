package mistakes

// dropLines loses lines of a kustomization, as a bad merge does. Mostly they are
// too few for the prune to be held as a whole, so that each guard has to work.
func (a *author) dropLines(app int) {
	from, to := a.below(len(Items)), len(Items)
	switch a.below(6) {
	case 0:
		from, to = a.below(2), workloads
	case 1: // The file is cut off.
	case 2:
		from, to = replaceable, replaceable+7
	default:
		to = min(to, from+1+a.below(4))
	}
	was := a.Apps[app].Git
	git := &a.Apps[app].Git
	for line := from; line < to; line++ {
		git[line].Listed = false
	}
	if *git != was {
		a.step(Step{Op: Push, App: app, Mistake: DroppedLines}, "app-%d loses %v", app, Items[from:to])
	}
}

// revert takes a folder back to an earlier commit, and half the time to the first.
func (a *author) revert(app int) {
	commit := a.below(2) * a.below(len(a.past[app]))
	if past, now := a.past[app][commit], &a.Apps[app]; past != now.Git && past != now.Meant {
		now.Git = past
		a.step(Step{Op: Push, App: app, Mistake: Revert}, "app-%d returns to its commit %d", app, commit)
	}
}

// misedit puts a wrong value in a setting of a Sync.
func (a *author) misedit(app int, kind Kind, setting *Choice, wrong ...Choice) {
	if choice := oneOf(a, wrong...); choice != *setting && !a.Apps[app].Deleted {
		*setting = choice
		a.step(Step{Op: EditSync, App: app, Mistake: kind}, "app-%d gets %s", app, choice)
	}
}

func (a *author) wrongPath(app int) {
	a.misedit(app, WrongPath, &a.Apps[app].Path, Typo, Neighbour, Subfolder)
}

func (a *author) wrongNamespace(app int) {
	a.misedit(app, WrongNamespace, &a.Apps[app].Namespace, Typo, Neighbour)
}

func (a *author) wrongSelector(app int) {
	a.misedit(app, WrongSelector, &a.Apps[app].Selector, Typo, FirstSpoke)
}

func (a *author) wrongBranch(int) {
	if choice := oneOf(a, Stale, Stale, Typo); choice != a.Branch {
		a.Branch = choice
		a.step(Step{Op: EditSource, Mistake: WrongBranch}, "the source gets %s", choice)
	}
}

func (a *author) wrongKubeconfig(int) {
	if spoke := a.below(Spokes); a.Kubeconfigs[spoke] == Right {
		a.Kubeconfigs[spoke] = oneOf(a, Neighbour, Hub)
		step := Step{Op: StoreKubeconfig, Spoke: spoke, Mistake: WrongKubeconfig}
		a.step(step, "spoke-%d gets %s", spoke+1, a.Kubeconfigs[spoke])
	}
}

func (a *author) deleteSync(app int) {
	if !a.Apps[app].Deleted {
		a.Apps[app].Deleted = true
		a.step(Step{Op: DeleteSync, App: app, Mistake: DeletedSync}, "app-%d", app)
	}
}

// secondHub comes only where the first has an inventory, since a spoke without one is rightly anybody's.
func (a *author) secondHub(app int) {
	if !a.Apps[app].SecondHub && !a.restored[app] {
		a.Apps[app].SecondHub = true
		a.step(Step{Op: CopySync, App: app, Mistake: SecondHub}, "it gets app-%d from the stale branch", app)
	}
}
