// Follows the link that sharing.py shows for another page's scenario file.
window.oracleOnward ??= new MutationObserver(() => {
  const link = document.querySelector(".st-key-onward a:not([data-followed])");
  link?.toggleAttribute("data-followed");
  link?.click();
});
window.oracleOnward.observe(document.body, { subtree: true, childList: true });
