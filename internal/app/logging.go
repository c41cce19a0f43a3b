package app

import (
	"fmt"
	"net/http"
	"os"
	"sync/atomic"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// startLogging sends our logs and our libraries' to stderr, as lines of JSON.
// None is sampled away, since a line may be the only record of a displaced object.
func startLogging(debug bool) logr.Logger {
	format := zap.NewProductionEncoderConfig()
	format.EncodeTime = zapcore.ISO8601TimeEncoder
	format.EncodeDuration = zapcore.StringDurationEncoder
	level := zapcore.InfoLevel
	if debug {
		level = zapcore.DebugLevel
	}
	logger := zapr.NewLogger(zap.New(withoutProbes{zapcore.NewCore(zapcore.NewJSONEncoder(format), zapcore.Lock(os.Stderr), level)}))
	log.SetLogger(logger)
	klog.SetLogger(logger)
	return logger
}

// withoutProbes drops the line that controller-runtime logs for each failed probe, which names no cause.
type withoutProbes struct{ zapcore.Core }

func (c withoutProbes) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if entry.LoggerName == "controller-runtime.healthz" {
		return checked
	}
	return c.Core.Check(entry, checked)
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
