// Lists the words that are broken, clipped or outside their box, in either language.
() => {
  const faults = [];
  const SLACK_PX = 1;
  const isShown = (part) => part.checkVisibility({ visibilityProperty: true });
  const scrolls = (part) => part.matches("#card, #log, #unfinished, dialog");

  function checkWord(word, range, owner) {
    const pieces = [...range.getClientRects()];
    if (new Set(pieces.map(({ top }) => top)).size > 1) return faults.push(`broken: ${word}`);

    const { left, right, top, bottom } = range.getBoundingClientRect();
    // A line may be set tighter than its letters are tall, which matters only where it is clipped.
    const leading = (bottom - top) / 4;
    let isScrolled = false;
    for (let box = owner; box !== document.documentElement; box = box.parentElement) {
      const { display, overflowY } = getComputedStyle(box);
      if (display === "inline" || display === "contents") continue;
      const frame = box.getBoundingClientRect();
      const slack = overflowY === "visible" ? leading : 0;
      isScrolled ||= scrolls(box);
      const isWide = left < frame.left - SLACK_PX || right > frame.right + SLACK_PX;
      const isTall = !isScrolled && (top < frame.top - slack || bottom > frame.bottom + slack);
      if (isWide || isTall) return faults.push(`outside ${box.id || box.tagName}: ${word}`);
      if (box.matches("dialog, #notice")) return;
    }
  }

  function checkTexts() {
    const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const text = texts.currentNode;
      const owner = text.parentElement;
      if (owner.closest("select, svg, .board, noscript") || !isShown(owner)) continue;
      for (const { 0: word, index } of text.data.matchAll(/[^\s/-]+/g)) {
        const range = new Range();
        range.setStart(text, index);
        range.setEnd(text, index + word.length);
        checkWord(word, range, owner);
      }
    }
  }

  // A field has no text nodes to measure.
  function checkFields() {
    const ARROW_PX = 18;
    const ruler = document.createElement("canvas").getContext("2d");
    for (const field of [...document.querySelectorAll("select, [placeholder]")].filter(isShown)) {
      const { font, paddingLeft, paddingRight } = getComputedStyle(field);
      const padding = parseFloat(paddingLeft) + parseFloat(paddingRight);
      const room = field.clientWidth - padding - (field.options ? ARROW_PX : 0);
      const labels = [...(field.options ?? [])].map(({ text }) => text);
      if (field.placeholder) labels.push(field.placeholder);
      ruler.font = font;
      for (const label of labels) {
        if (ruler.measureText(label).width > room + SLACK_PX) faults.push(`cut: ${label}`);
      }
    }
  }

  for (const _ of ["one language", "the other"]) {
    checkTexts();
    checkFields();
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
    document.getElementById("language").click();
  }
  return [...new Set(faults)];
};
