package cluster

import "k8s.io/client-go/tools/cache"

// notifying is a mirror's store as its reflector writes to it.
type notifying[T any] struct {
	cache.Store
	onChange func(before, after T)
}

func (n notifying[T]) Add(item any) error { return n.Update(item) }

func (n notifying[T]) Update(item any) error {
	before, _, _ := n.Get(item) // the key function never fails
	defer n.notify(before, item)
	return n.Store.Update(item)
}

func (n notifying[T]) Delete(item any) error {
	before, _, _ := n.Get(item) // the event can have a last change that the store never had
	defer n.notify(before, nil)
	return n.Store.Delete(item)
}

// Replace reports every object as gone and as new, as anything may have happened while the watch was down.
func (n notifying[T]) Replace(items []any, version string) error {
	earlier := n.List()
	err := n.Store.Replace(items, version)
	for _, item := range earlier {
		n.notify(item, nil)
	}
	for _, item := range items {
		n.notify(nil, item)
	}
	return err
}

func (n notifying[T]) notify(before, after any) {
	if n.onChange != nil {
		n.onChange(valueOf[T](before), valueOf[T](after))
	}
}

func valueOf[T any](item any) (value T) {
	if kept, isThere := item.(*summary[T]); isThere {
		return kept.value
	}
	return value
}
