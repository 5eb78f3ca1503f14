package mongodb

import (
	"errors"

	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/sqlgate/sqlgate/proxy"
)

// A code is one of mongod's error codes.
type code struct {
	number int32
	name   string
}

var (
	hostUnreachable      = code{6, "HostUnreachable"}
	unauthorized         = code{13, "Unauthorized"}
	protocolError        = code{17, "ProtocolError"}
	authenticationFailed = code{18, "AuthenticationFailed"}
	illegalOperation     = code{20, "IllegalOperation"}
	invalidBSON          = code{22, "InvalidBSON"}
	maxTimeExpired       = code{50, "MaxTimeMSExpired"}
	operationFailed      = code{96, "OperationFailed"}
	mechanismUnavailable = code{334, "MechanismUnavailable"}
	unsupportedOpQuery   = code{352, "UnsupportedOpQueryCommand"}
	objectTooLarge       = code{10334, "BSONObjectTooLarge"}
)

// A failure is a command's error, be it the server's or the gate's.
type failure struct {
	code    code
	message string
	// index is the place in its batch of a write that failed.
	index int
}

func fail(c code, message string) *failure { return &failure{code: c, message: message} }

func (f *failure) Error() string { return f.message }

func (f *failure) body() bsoncore.Document {
	return bsoncore.NewDocumentBuilder().AppendDouble("ok", 0).AppendString("errmsg", f.message).
		AppendInt32("code", f.code.number).AppendString("codeName", f.code.name).Build()
}

func hasCode(err error, c code) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.code.number == c.number
}

func denied(d *proxy.Denial) *failure {
	switch d.Kind {
	case proxy.Blocked:
		return fail(unauthorized, d.Error())
	case proxy.TimedOut:
		return fail(maxTimeExpired, d.Error())
	case proxy.TooLarge:
		return fail(objectTooLarge, d.Error())
	case proxy.WrongPassword:
		return fail(authenticationFailed, "Authentication failed.")
	case proxy.Unavailable:
		return fail(hostUnreachable, d.Error())
	default:
		return fail(operationFailed, d.Error())
	}
}

// failureIn returns the error in a reply, or nil. A write reports its own under ok: 1.
func failureIn(reply bsoncore.Document) error {
	if ok, _ := reply.Lookup("ok").AsInt64OK(); ok == 1 {
		var failed bool
		if reply, failed = reply.Lookup("writeErrors", "0").DocumentOK(); !failed {
			return nil
		}
	}
	f := &failure{}
	f.code.number, _ = reply.Lookup("code").AsInt32OK()
	f.message, _ = reply.Lookup("errmsg").StringValueOK()
	index, _ := reply.Lookup("index").AsInt32OK()
	f.index = int(index)
	return f
}
