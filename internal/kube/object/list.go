package object

import (
	"cmp"

	"github.com/go-faster/jx"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// ReadPage reads one page of a list in a single pass, and returns the token for the next one, or "".
func ReadPage(raw []byte) (items []*Object, next string, err error) {
	var failure error
	readItem := func(d *jx.Decoder) error {
		var item *Object
		item, failure = read(d)
		items = append(items, item)
		return failure
	}
	err = jx.DecodeBytes(raw).ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch {
		case string(key) == "items" && d.Next() == jx.Array:
			return d.Arr(readItem)
		case string(key) != "metadata":
			return d.Skip()
		}
		metadata, err := field.Read(d)
		next = metadata.Get("continue").Text()
		return err
	})
	if err != nil {
		return nil, "", cmp.Or(failure, field.ErrInvalidJSON)
	}
	return items, next, nil
}
