const PAGE = 20;
for (const section of document.querySelectorAll(".compared")) {
  const [input, output, more] = ["input", "output", "button"].map((tag) => section.querySelector(tag));
  const plain = (text) => text.normalize("NFC").toLowerCase();
  const lines = [...section.querySelectorAll("li")].map((item) => ({
    item,
    text: plain([...item.querySelectorAll("p")].map((p) => p.textContent).join("\n")),
  }));
  const show = (most) => {
    let found = 0;
    for (const { item, text } of lines) {
      item.hidden = !text.includes(plain(input.value.trim())) || ++found > most;
    }
    output.value = `${found} ${found === 1 ? "line" : "lines"}`;
    more.hidden = found <= most;
    more.onclick = () => show(most + 5 * PAGE);
  };
  input.oninput = () => show(PAGE);
  show(PAGE);
}
addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
