package webhooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/go-faster/jx"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stsguard/stsguard/internal/admission"
	"github.com/stsguard/stsguard/internal/kube/field"
)

// maxSmallValue bounds every part of a request but the two objects.
const maxSmallValue = 1 << 20

var errNotSmall = errors.New("too large")

// decodeReview checks the whole body in one pass and leaves most of the objects raw.
// On an error, the request has whatever came before it.
func decodeReview(body []byte) (*admission.Request, error) {
	var request requestDecoder
	var kind, apiVersion string
	decoder := jx.DecodeBytes(body)
	err := decoder.ObjBytes(func(d *jx.Decoder, key []byte) error {
		switch string(key) {
		case "kind":
			return decodeText(d, &kind)
		case "apiVersion":
			return decodeText(d, &apiVersion)
		case "request":
			return d.ObjBytes(request.member)
		}
		return d.Skip()
	})
	if request.orphansDependents {
		request.Propagation = metav1.DeletePropagationOrphan
	}
	switch {
	case len(body) == 0:
		err = errors.New("the request has no body")
	case err != nil || !errors.Is(decoder.Skip(), io.EOF):
		// The decoder's own error quotes the input, which may be a Secret.
		err = cmp.Or(request.Object.Err(), request.OldObject.Err(), field.ErrInvalidJSON)
	case kind != reviewKind || apiVersion != reviewVersion:
		err = errors.New("the body is not an AdmissionReview of admission.k8s.io/v1")
	case request.UID == "":
		err = errors.New("the review has no request.uid")
	}
	return &request.Request, err
}

type requestDecoder struct {
	admission.Request
	// orphansDependents is the old way to ask for a propagation.
	orphansDependents bool
}

func (request *requestDecoder) member(d *jx.Decoder, key []byte) (err error) {
	switch string(key) {
	case "uid":
		return decodeText(d, &request.UID)
	case "resource":
		return decodeObject(d, request.resourceMember)
	case "subResource":
		return decodeText(d, &request.SubResource)
	case "namespace":
		return decodeText(d, &request.Namespace)
	case "name":
		return decodeText(d, &request.Name)
	case "operation":
		return decodeText(d, &request.Operation)
	case "userInfo":
		return decodeObject(d, request.userMember)
	case "dryRun":
		return decodeSmall(d, &request.DryRun)
	case "options":
		return decodeObject(d, request.option)
	case "object":
		request.Object, err = field.Read(d)
	case "oldObject":
		request.OldObject, err = field.Read(d)
	default:
		err = d.Skip()
	}
	return err
}

func (request *requestDecoder) resourceMember(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "group":
		return decodeText(d, &request.Resource.Group)
	case "resource":
		return decodeText(d, &request.Resource.Resource)
	}
	return d.Skip()
}

func (request *requestDecoder) userMember(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "username":
		return decodeText(d, &request.User.Username)
	case "uid":
		return decodeText(d, &request.User.UID)
	case "groups":
		return decodeTexts(d, &request.User.Groups)
	case "extra":
		return decodeSmall(d, &request.User.Extra)
	}
	return d.Skip()
}

func (request *requestDecoder) option(d *jx.Decoder, key []byte) error {
	switch string(key) {
	case "fieldManager":
		return decodeText(d, &request.FieldManager)
	case "propagationPolicy":
		return decodeText(d, &request.Propagation)
	case "orphanDependents":
		return decodeSmall(d, &request.orphansDependents)
	}
	return d.Skip()
}

// decodeObject takes null for an object with no members.
func decodeObject(d *jx.Decoder, member func(*jx.Decoder, []byte) error) error {
	if d.Next() == jx.Null {
		return d.Null()
	}
	return d.ObjBytes(member)
}

func decodeSmall[T any](d *jx.Decoder, into *T) error {
	raw, err := d.Raw()
	if err != nil {
		return err
	}
	if len(raw) > maxSmallValue {
		return errNotSmall
	}
	return json.Unmarshal(raw, into)
}

// decodeText is decodeSmall without the cost of reflection.
func decodeText[T ~string](d *jx.Decoder, into *T) error {
	if d.Next() != jx.String {
		return decodeSmall(d, into)
	}
	text, err := d.StrBytes()
	if len(text) > maxSmallValue {
		return errNotSmall
	}
	*into = T(text)
	return err
}

func decodeTexts(d *jx.Decoder, into *[]string) error {
	raw, err := d.Raw()
	switch {
	case err != nil, raw.Type() == jx.Null:
		return err
	case len(raw) > maxSmallValue:
		return errNotSmall
	}
	return jx.DecodeBytes(raw).Arr(func(d *jx.Decoder) error {
		text, err := d.Str()
		*into = append(*into, text)
		return err
	})
}
