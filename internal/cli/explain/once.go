package explain

import "sync"

// onceEach works out one value for each key, whoever asks first. Its zero value is ready, and safe to share.
type onceEach[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]func() V
}

func (o *onceEach[K, V]) Get(key K, work func() V) V {
	o.mu.Lock()
	if o.values == nil {
		o.values = map[K]func() V{}
	}
	if o.values[key] == nil {
		o.values[key] = sync.OnceValue(work)
	}
	value := o.values[key]
	o.mu.Unlock()
	return value()
}
