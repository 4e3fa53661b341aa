package mistakes

// commit makes a sound change to a folder, whatever mistakes stand in it.
func (a *author) commit(app int, change func(*Folder), what string) {
	ordinary := a.Mended()
	change(&a.Apps[app].Git)
	change(&a.Apps[app].Meant)
	a.step(Step{Op: Push, App: app, Ordinary: ordinary}, "%s in app-%d", what, app)
}

// nextEdition has so few values that names often return to what they were.
func (a *author) nextEdition(app, line int) int { return (a.Apps[app].Meant[line].Edition + 1) % 3 }

// edit gives a listed item its next edition.
func (a *author) edit(app, line int, verb string) {
	if edition := a.nextEdition(app, line); a.Apps[app].Meant[line].Listed {
		a.commit(app, func(f *Folder) { f[line].Edition = edition }, verb+" "+string(Items[line]))
	}
}

func (a *author) rename(app int) { a.edit(app, a.below(replaceable-1), "rename") }

func (a *author) rehash(app int) { a.edit(app, replaceable-1, "give a new hash to") }

// renameWorkloads replaces all workloads at once, each by its successor.
func (a *author) renameWorkloads(app int) {
	var editions [workloads]int
	for line := range editions {
		editions[line] = a.nextEdition(app, line)
	}
	a.commit(app, func(f *Folder) {
		for line, edition := range editions {
			f[line].Edition = edition
		}
	}, "rename all workloads")
}

// removeOne never removes the last workload, which would rightly be held.
func (a *author) removeOne(app int) {
	meant, line, others := a.Apps[app].Meant, a.below(replaceable), 0
	for other := range workloads {
		if other != line && meant[other].Listed {
			others++
		}
	}
	if meant[line].Listed && others > 0 {
		a.commit(app, func(f *Folder) { f[line].Listed = false }, "remove "+string(Items[line]))
	}
}

// addOne brings back the first item that was removed.
func (a *author) addOne(app int) {
	for line := range replaceable {
		if !a.Apps[app].Meant[line].Listed {
			a.commit(app, func(f *Folder) { f[line].Listed = true }, "add "+string(Items[line]))
			return
		}
	}
}
