package emulator

import "slices"

// arena hands out room for short slices, so that an op costs few allocations.
type arena[T any] []T

// open returns an empty slice with room for any instruction's operands.
func (a *arena[T]) open() []T {
	const room, chunk = 2 * maxSources, 512
	if len(*a) < room {
		*a = make([]T, chunk)
	}
	return (*a)[:0:room]
}

// keep reserves the part that s, the latest result of open, has filled.
func (a *arena[T]) keep(s []T) []T {
	*a = (*a)[len(s):]
	return slices.Clip(s)
}

type arenas struct {
	sources     arena[source]
	predSources arena[predSource]
	results     arena[int32]
	predResults arena[uint8]
}

func (a *arenas) open(o *op) {
	o.sources = a.sources.open()
	o.predSources = a.predSources.open()
	o.results = a.results.open()
	o.predResults = a.predResults.open()
}

func (a *arenas) keep(o *op) {
	o.sources = a.sources.keep(o.sources)
	o.predSources = a.predSources.keep(o.predSources)
	o.results = a.results.keep(o.results)
	o.predResults = a.predResults.keep(o.predResults)
}
