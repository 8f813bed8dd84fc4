// Package diagnose holds the model and the rules, and the tests that judge them together on recorded and simulated groups.
package diagnose
