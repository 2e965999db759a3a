package cluster

import (
	"bytes"
	"context"
	"fmt"

	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/util/retry"

	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/pager"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/object"
)

// A page has about pageBytes, within these bounds on its items. Each page costs the API server
// a walk over the rest of the list, so 10,000 small objects must not take 100 pages.
const (
	pageBytes                = 2 << 20
	minPageSize, maxPageSize = 100, 500
)

type visitor = func(*object.Object) error

// eachItem pages through a list as raw JSON, which keeps fields newer than our types.
func eachItem(ctx context.Context, list func() *rest.Request, options metav1.ListOptions, visit visitor) error {
	var itemBytes int64 // on the last page
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		if itemBytes > 0 {
			options.Limit = min(max(pageBytes/itemBytes, minPageSize), maxPageSize)
		}
		var raw []byte
		err := retry.OnError(retry.DefaultRetry, isBrokenConnection, func() (err error) {
			request := list().SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
			raw, err = readPage(ctx, request, itemBytes*options.Limit)
			return err
		})
		if err != nil {
			return nil, err
		}
		items, next, err := object.ReadPage(raw)
		itemBytes = int64(len(raw) / max(len(items), 1))
		page := &internalversion.List{ListMeta: metav1.ListMeta{Continue: next}}
		for _, item := range items {
			page.Items = append(page.Items, &summary[*object.Object]{value: item})
		}
		return page, err
	})
	pages.PageSize, pages.PageBufferSize = minPageSize, 0
	return pages.EachListItem(ctx, options, func(item runtime.Object) error {
		return visit(item.(*summary[*object.Object]).value)
	})
}

// isBrokenConnection is true where client-go would try a get again. It does not do that for a stream.
func isBrokenConnection(err error) bool {
	return utilnet.IsConnectionReset(err) || utilnet.IsProbableEOF(err) || utilnet.IsHTTP2ConnectionLost(err)
}

// readPage makes room for the page in advance. The API server gives no length, and growing a buffer makes garbage.
func readPage(ctx context.Context, request *rest.Request, expectedBytes int64) ([]byte, error) {
	body, err := request.Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	page := bytes.NewBuffer(make([]byte, 0, expectedBytes+expectedBytes/16))
	_, err = page.ReadFrom(body)
	return page.Bytes(), err
}

func visitOne(ctx context.Context, request *rest.Request, visit visitor) error {
	raw, err := readJSON(ctx, request)
	if err != nil {
		return err
	}
	item, err := object.Parse(raw)
	if err != nil {
		return err
	}
	return visit(item)
}

// unreadable checks, once an item has been visited, that all that was looked at could be read.
func unreadable(item *object.Object) error {
	if item.Err() != nil {
		return fmt.Errorf("%s/%s: %w", item.Ref.Namespace, item.Ref.Name, item.Err())
	}
	return nil
}
