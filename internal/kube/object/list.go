package object

import (
	"cmp"

	"github.com/go-faster/jx"

	"github.com/stsguard/stsguard/internal/kube/field"
)

// ReadPage reads one page of a list in a single pass. It calls continued as soon as it has
// read that there is another page, and visit for each item, until that fails.
func ReadPage(raw []byte, continued func(token string), visit func(*Object) error) error {
	var failure error
	readItem := func(d *jx.Decoder) error {
		var item *Object
		item, failure = read(d)
		if failure == nil {
			failure = visit(item)
		}
		return failure
	}
	err := jx.DecodeBytes(raw).ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch {
		case string(key) == "items" && d.Next() == jx.Array:
			return d.Arr(readItem)
		case string(key) != "metadata":
			return d.Skip()
		}
		metadata, err := field.Read(d)
		if token := metadata.Get("continue").Text(); token != "" {
			continued(token)
		}
		return err
	})
	if err != nil {
		return cmp.Or(failure, field.ErrInvalidJSON)
	}
	return nil
}
