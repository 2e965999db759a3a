package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/stsguard/stsguard/internal/kube/field"
	"github.com/stsguard/stsguard/internal/kube/object"
)

const pageSize = 200

// eachItem pages through a list as raw JSON, which keeps fields newer than our types.
// The next page is fetched while this one is visited.
func eachItem(ctx context.Context, list func() *rest.Request, options metav1.ListOptions, visit func(raw []byte) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	options.Limit = pageSize
	start := func() func() ([]byte, error) {
		request, done := list().SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion), make(chan error, 1)
		var raw []byte
		go func() {
			var err error
			raw, err = fetch(ctx, request)
			done <- err
		}()
		return func() ([]byte, error) {
			err := <-done
			return raw, err
		}
	}
	for next := start(); ; {
		raw, err := next()
		if err != nil {
			return err
		}
		page := field.NewNode(raw)
		options.Continue = page.Get("metadata", "continue").Text()
		if options.Continue != "" {
			next = start()
		}
		for _, item := range page.Get("items").Items {
			if err := visit(item.Raw()); err != nil {
				return err
			}
		}
		if options.Continue == "" {
			return page.Err()
		}
	}
}

func asJSON(request *rest.Request) *rest.Request {
	return request.SetHeader("Accept", "application/json")
}

func fetch(ctx context.Context, request *rest.Request) ([]byte, error) {
	result := request.Do(ctx)
	raw, _ := result.Raw()
	return raw, result.Error()
}

func visitOne(ctx context.Context, request *rest.Request, visit func(raw []byte) error) error {
	raw, err := fetch(ctx, request)
	if err != nil {
		return err
	}
	return visit(raw)
}

// parsed opens an item for visit, and then checks that all it looked at could be read.
func parsed(visit func(*object.Object)) func(raw []byte) error {
	return func(raw []byte) error {
		item, err := object.Parse(raw)
		if err != nil {
			return err
		}
		visit(item)
		if item.Err() != nil {
			return fmt.Errorf("%s/%s: %w", item.Ref.Namespace, item.Ref.Name, item.Err())
		}
		return nil
	}
}
