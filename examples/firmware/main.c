// Scores the sample image, and compares with what PyTorch gave.

#include "board.h"
#include "sample.h"

// The model, whose result has become its last argument.
void forward(const float *image, float *scores);

int main(void) {
  enum { kClasses = sizeof(expected) / sizeof(*expected) };
  float scores[kClasses];
  forward(image, scores);
  for (int i = 0; i < kClasses; ++i) {
    float error = scores[i] - expected[i];
    if (!(-1e-5f < error && error < 1e-5f)) {
      printString("the scores differ from PyTorch's\n");
      return 1;
    }
  }
  printString("the scores match PyTorch's\n");
  return 0;
}
