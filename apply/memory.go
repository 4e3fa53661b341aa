package apply

// A purpose is what a pass is for.
type purpose bool

const (
	delivering purpose = false
	observing  purpose = true
)

// memory is what one pass leaves to the next, so that what has not changed costs no request.
type memory struct {
	// generation and purpose are those of the last pass. Backoffs end with them.
	generation int64
	purpose    purpose

	retries   map[ref]retryState
	readings  map[ref]reading
	diagnoses map[ref]diagnosis
	scalings  map[ref]scaling
	// survey and recreations are what is known to go along with the objects that wait to be pruned or recreated.
	survey, recreations survey
	// steady is nil unless the last pass found nothing to do.
	steady *steadyState
}

// follow forgets what does not hold for the next pass.
func (m *memory) follow(order Order, next purpose) {
	if order.Now || order.Generation != m.generation || next != m.purpose {
		*m = memory{generation: order.Generation, purpose: next, readings: m.readings, scalings: m.scalings}
	}
}

// remember keeps what a pass has found out about its objects.
func (m *memory) remember(list []*item) {
	retryTogether(list)
	m.retries, m.readings = map[ref]retryState{}, map[ref]reading{}
	m.diagnoses, m.scalings = map[ref]diagnosis{}, map[ref]scaling{}
	for _, it := range list {
		if it.retry != (retryState{}) {
			m.retries[it.ref] = it.retry
		}
		if it.reading != (reading{}) {
			m.readings[it.ref] = it.reading
		}
		if it.scaling != (scaling{}) {
			m.scalings[it.ref] = it.scaling
		}
		if it.diagnosis != (diagnosis{}) {
			m.diagnoses[it.ref] = it.diagnosis
		}
	}
}
