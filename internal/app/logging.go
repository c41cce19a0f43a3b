package app

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// startLogging sends our logs and our libraries' to stderr, as lines of JSON. Sampling is off, because a line may be the only
// record of an overwritten object.
func startLogging(debug bool) logr.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	format.EncodeDuration = zapcore.StringDurationEncoder
	level := zapcore.InfoLevel
	if debug {
		level = zapcore.DebugLevel
	}
	logger := zapr.NewLogger(zap.New(quiet{zapcore.NewCore(zapcore.NewJSONEncoder(format), zapcore.Lock(os.Stderr), level)}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	return logger
}

// quiet drops the lines in which our libraries report a routine event as a failure.
type quiet struct{ zapcore.Core }

func (q quiet) With(fields []zapcore.Field) zapcore.Core { return quiet{q.Core.With(fields)} }

func (q quiet) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if q.Enabled(entry.Level) {
		return checked.AddCore(entry, q)
	}
	return checked
}

func (q quiet) Write(entry zapcore.Entry, fields []zapcore.Field) error {
	var cause error
	for _, field := range fields {
		if field.Type == zapcore.ErrorType {
			cause, _ = field.Interface.(error)
		}
	}
	if routine(entry, cause) {
		return nil
	}
	return q.Core.Write(entry, fields)
}

func routine(entry zapcore.Entry, cause error) bool {
	switch entry.LoggerName {
	case "controller-runtime.healthz":
		// This logs each failed probe without its cause. explained logs the cause instead.
		return true
	case "cert-rotation":
		// Another replica issued the certificate first.
		return apierrors.IsConflict(cause) || strings.HasPrefix(entry.Message, "secret is not well-formed")
	case "leaderelection":
		return errors.Is(cause, context.Canceled)
	default:
		// controller-runtime logs this even when we give the lease up on purpose.
		return entry.Message == "error received after stop sequence was engaged" && fmt.Sprint(cause) == "leader election lost"
	}
}

// explained logs why a readiness check fails, once for each cause.
func explained(logger logr.Logger, name string, check healthz.Checker) healthz.Checker {
	var last atomic.Value
	return func(request *http.Request) error {
		err := check(request)
		if outcome := fmt.Sprint(err); last.Swap(outcome) != outcome && err != nil {
			logger.Info("Not ready", "check", name, "reason", outcome)
		}
		return err
	}
}
